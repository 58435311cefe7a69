import type { Verb } from '../define-verb.ts';
import type { Refusal } from '../guards.ts';
import type { COMMANDS, QUERIES } from '../verbs.ts';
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

const post = (name: keyof Verbs, input: unknown, bearer: string, signal?: AbortSignal) =>
  fetch(`/api/${name}`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${bearer}`, 'Content-Type': 'application/json' },
    body: JSON.stringify(input),
    signal,
  });

export async function call<Name extends keyof Verbs>(
  name: Name,
  input: InputOf<Name>,
  signal?: AbortSignal,
): Promise<ResultOf<Name>> {
  const { ok, body } = await post(name, input, token(), signal)
    .then(async (response) => ({ ok: response.ok, body: await response.json() }))
    .catch(() => {
      throw new ApiError({
        code: 'gone',
        message: 'The console has stopped. Start it again and open its new address.',
      });
    });
  if (!ok) throw new ApiError(body);
  return body.result;
}

export const isAccepted = (candidate: string): Promise<boolean> =>
  post('session', {}, candidate).then(
    ({ ok }) => ok,
    () => false,
  );
