import type { Refusal } from '../guards.ts';
import type { COMMANDS, QUERIES, Verb } from '../verbs.ts';
import { token } from './token.ts';

type Verbs = typeof QUERIES & typeof COMMANDS;
export type QueryName = keyof typeof QUERIES;
export type CommandName = keyof typeof COMMANDS;
export type InputOf<Name extends keyof Verbs> = Verbs[Name] extends Verb<infer Input> ? Input : never;
export type ResultOf<Name extends keyof Verbs> = Awaited<ReturnType<Verbs[Name]['run']>>;

export class ApiError extends Error {
  readonly code: Refusal['code'] | 'gone';

  constructor({ code, message }: { code: ApiError['code']; message: string }) {
    super(message);
    this.code = code;
  }
}

export async function call<Name extends keyof Verbs>(
  name: Name,
  input: InputOf<Name>,
  signal?: AbortSignal,
): Promise<ResultOf<Name>> {
  const response = await fetch(`/api/${name}`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${token()}`, 'Content-Type': 'application/json' },
    body: JSON.stringify(input),
    signal,
  }).catch(() => {
    throw new ApiError({ code: 'gone', message: 'The console has stopped. Start it again and open its new address.' });
  });
  const body = await response.json();
  if (!response.ok) throw new ApiError(body);
  return body.result;
}
