import type { CircuitFlag, MessageRecord, QueueSwitch } from '../model/items.ts';

/** The circuit of messages that belong to no component. */
export const PLAIN_CIRCUIT = 'onMessage';

export const circuitOf = ({ component }: Pick<MessageRecord, 'component'>): string => component ?? PLAIN_CIRCUIT;

export const flagOf = ({ circuits }: QueueSwitch, circuit: string): CircuitFlag | undefined =>
  circuits?.find(({ name }) => name === circuit);

export const isOpen = (queueSwitch: QueueSwitch, circuit: string): boolean =>
  flagOf(queueSwitch, circuit)?.open ?? false;

/** Replaces a circuit's flag, and drops those that no longer say anything. */
export function withFlag(master: QueueSwitch, flag: CircuitFlag, now: number): QueueSwitch {
  const others = (master.circuits ?? []).filter(({ name }) => name !== flag.name);
  const circuits = [...others, flag].filter(({ open, watchedUntil = 0 }) => open || watchedUntil > now);
  return { ...master, circuits: circuits.length > 0 ? circuits : undefined };
}
