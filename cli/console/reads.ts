// The queries that take more than one of the operator's verbs.
import pMap from 'p-map';
import {
  type ConversationPageOptions,
  explain,
  type MessageFilter,
  type Operator,
  readableBody,
  type Status,
  type UnreadStatus,
} from '../../shared/operator/index.ts';
import type { Account } from './account.ts';

export async function show(operator: Operator, id: string) {
  const message = await operator.show(id);
  const { body, original } = message;
  return {
    ...message,
    readable: body === undefined ? undefined : readableBody(body),
    readableOriginal: original && readableBody(original.body),
  };
}

/** The message with exactly this id, in any status. */
export const lookUp = (operator: Operator, id: string) =>
  operator.show(id).then(
    ({ status }) => ({ id, status }),
    (error: unknown) => (error instanceof Error && error.name === 'UnknownMessageError' ? null : Promise.reject(error)),
  );

/** A role may have a grant for only some applications. Expired credentials concern them all, and are thrown. */
export const statuses = (account: Account, applications: readonly string[]): Promise<(Status | UnreadStatus)[]> =>
  pMap(
    applications,
    (application) =>
      account
        .operatorOf(application)
        .status()
        .catch((thrown: unknown) => {
          const error = explain(thrown);
          if (error.code === 'credentials' || error.code === 'unreachable') throw thrown;
          return { application, error };
        }),
    { concurrency: 50 },
  );

export async function topCause(operator: Operator, signal: AbortSignal) {
  const { groups, total } = await operator.groups({}, { signal });
  return { top: groups[0], total };
}

/** The text of the cause that a filter names by its key, if any message still has it. */
export async function causeText(operator: Operator, filter: MessageFilter, signal: AbortSignal) {
  const [first] = (await operator.list(filter, { limit: 1, signal })).entries;
  if (!first) return null;
  const { groups } = await operator.groups(
    { ...filter, sentAfter: first.sentAt, sentBefore: first.sentAt },
    { signal },
  );
  return groups[0]?.error ?? null;
}

export async function countConversations(operator: Operator, options: ConversationPageOptions): Promise<number> {
  let [count, cursor]: [number, string | undefined] = [0, undefined];
  do {
    const page = await operator.listConversations({ ...options, cursor, limit: 10_000 });
    count += page.entries.length;
    cursor = page.cursor;
  } while (cursor);
  return count;
}
