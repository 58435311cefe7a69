import type { SendResult } from '../ports.ts';

export const sent = (): SendResult => ({ status: 'sent' });

export const refused = (name: string, message: string): SendResult => ({
  status: 'refused',
  reason: { name, message },
});

/** The results of a call that is refused whole. */
export const allRefused = (entries: readonly unknown[], name: string, message: string): SendResult[] =>
  entries.map(() => refused(name, message));
