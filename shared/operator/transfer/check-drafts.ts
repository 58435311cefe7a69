import { createHash } from 'node:crypto';
import { digestOf } from '../../core/message/message.ts';
import { InvalidInputError } from '../../core/model/errors.ts';
import {
  checkDraft,
  type Draft,
  givenIdOf,
  identified,
  payloadOf,
  type ReceivedDraft,
  whyNoRoomForId,
} from '../rules/resend.ts';
import { checkRestorable, needsRecord } from '../rules/restore.ts';

/** `label` says where a draft came from, such as "Line 7", for the error that names it. */
export type LabelledDraft = ReceivedDraft & { readonly label?: string | undefined };

const DIGEST_LENGTH = 20;

export async function checkDrafts(
  drafts: AsyncIterable<LabelledDraft> | Iterable<LabelledDraft>,
  fifo: boolean,
  now: number,
  newIds = false,
) {
  const hash = createHash('sha256');
  const digestsById = new Map<string, string>();
  // A message that is stored would overtake earlier ones that are sent, so its whole conversation is stored.
  const storedConversations = new Set<string>();
  let count = 0;
  for await (const written of drafts) {
    count++;
    try {
      const draft = identified(written, fifo);
      checkDraft(draft, fifo);
      checkRestorable(draft, now);
      if (needsRecord(draft) && draft.conversation !== undefined) storedConversations.add(draft.conversation);
      if (!newIds) checkUnique(draft, digestsById);
      if (!newIds) checkRoomForOurId(draft, count);
      hash.update(JSON.stringify([draft.id, draft.conversation, payloadOf(draft)]));
    } catch (error) {
      if (!(error instanceof InvalidInputError)) throw error;
      throw new InvalidInputError(`${written.label ?? `Message ${count}`}: ${error.message} Nothing was sent.`);
    }
  }
  return { count, storedConversations, digest: hash.digest('hex').slice(0, DIGEST_LENGTH) };
}

/** A draft with an id of its own may only need a replay, so it is checked when it turns out to be new. */
function checkRoomForOurId(draft: Draft, index: number): void {
  const problem = givenIdOf(draft) === undefined && whyNoRoomForId(draft, `${'0'.repeat(DIGEST_LENGTH)}-${index}`);
  if (problem) throw new InvalidInputError(problem);
}

/** The player would take the second for a duplicate, and drop it. */
function checkUnique(draft: Draft, digestsById: Map<string, string>): void {
  const id = givenIdOf(draft);
  if (id === undefined) return;
  const digest = digestOf(JSON.stringify([draft.conversation, payloadOf(draft)]));
  if ((digestsById.get(id) ?? digest) !== digest) {
    throw new InvalidInputError(`An earlier, different message has its id, ${JSON.stringify(id)}. Give each its own.`);
  }
  digestsById.set(id, digest);
}
