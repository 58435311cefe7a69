import { type ConversationPageOptions, checkEnding, InvalidInputError } from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import { ago, errorText, indented } from '../output/format.ts';
import { answerWithResult } from '../output/result.ts';
import { facts, morePages, table } from '../output/table.ts';
import { jsonOf } from '../output/terminal.ts';
import type { Session } from '../session.ts';
import { counted } from '../words.ts';

export async function list(
  session: Session,
  app: string,
  options: ConversationPageOptions & { ended?: boolean },
): Promise<Exit> {
  const status = options.ended ? 'ended' : 'held';
  const page = await session.operator(app).listConversations({ ...options, status });
  const rows = page.entries.map(({ handle, since, length, ended }) => [
    handle,
    ago(since),
    length,
    ended?.by,
    ended?.error?.code.toString(),
    ended?.error?.description,
  ]);
  await session.answer(page, () => [
    ...(rows.length > 0
      ? table(['CONVERSATION', status.toUpperCase(), 'MESSAGES', 'ENDED BY', 'CODE', 'WHY'], rows)
      : [options.search ? 'No conversation matches.' : `No conversation is ${status}.`]),
    ...morePages(page),
  ]);
  return 'ok';
}

const WAITS_FOR = {
  message: 'The rest wait for the first.',
  queue: 'They wait only for the queue, which is off.',
  circuit: 'The first is paused for its circuit, and the rest wait for it.',
  player: 'The player is working through them.',
};

export async function show(session: Session, app: string, handle: string, options: { limit?: number }): Promise<Exit> {
  const conversation = await session.operator(app).showConversation(handle, options);
  const { status, heldSince, ended, peer, state, messages, length, waitsFor = 'player' } = conversation;
  const rows = messages.map((message) => [message.id, message.status, message.queue, errorText(message.error)]);
  await session.answer(conversation, () => [
    ...facts({
      Conversation: handle,
      Status: status,
      Held: heldSince === undefined ? undefined : ago(heldSince),
      Ended: ended && `${ago(ended.at)}, by ${ended.by}`,
      Error: ended?.error && `${ended.error.code}: ${ended.error.description}`,
      'Other side': peer ?? ended?.peer,
    }),
    ...(state === undefined ? ['', 'It has no state.'] : ['', 'State', ...indented(jsonOf(state, 2))]),
    ...(rows.length > 0
      ? [
          '',
          `${counted(length)} in the backlog. ${WAITS_FOR[waitsFor]}`,
          ...table(['ID', 'STATUS', 'QUEUE', 'ERROR'], rows),
        ]
      : []),
  ]);
  return 'ok';
}

export async function end(
  session: Session,
  app: string,
  handle: string,
  options: { error?: number; description?: string; cleanup?: boolean },
): Promise<Exit> {
  const { error: code, description, cleanup } = options;
  if ((code === undefined) !== (description === undefined))
    throw new InvalidInputError('Give --error and --description together.');
  const ending = {
    cleanup,
    error: code === undefined || description === undefined ? undefined : { code, description },
  };
  checkEnding(ending);
  const operator = session.operator(app);
  const { status, length, revision } = await operator.showConversation(handle, { limit: 0 });
  const asked =
    status !== 'ended' &&
    (await session.confirm([
      `This will end ${handle}, discard ${counted(length, 'unfinished message')} and any that arrive meanwhile, and remove its state for good.`,
    ]));
  const result = await operator.command({
    verb: 'endConversation',
    handle,
    ...ending,
    revision: asked ? revision : undefined,
  });
  return answerWithResult(session, result, (changed) => ({ handle, changed }));
}

export async function reopen(
  session: Session,
  app: string,
  handle: string,
  { thisSideOnly }: { thisSideOnly?: boolean },
): Promise<Exit> {
  const result = await session.operator(app).command({ verb: 'reopenConversation', handle, thisSideOnly });
  return answerWithResult(session, result, (changed) => ({ handle, changed }));
}
