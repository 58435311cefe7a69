import { checkEnding, InvalidInputError, type PageOptions } from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import { ago, counted, errorText, facts, indented, table } from '../output/format.ts';
import { jsonOf } from '../output/terminal.ts';
import type { Session } from '../session.ts';
import { morePages } from './list.ts';

export async function list(session: Session, app: string, options: PageOptions & { ended?: boolean }): Promise<Exit> {
  const status = options.ended ? 'ended' : 'held';
  const page = await session.operator(app).listConversations({ ...options, status });
  const rows = page.entries.map(({ handle, since, length }) => [handle, ago(since), length]);
  await session.answer(page, () => [
    ...(rows.length > 0
      ? table(['CONVERSATION', status.toUpperCase(), 'MESSAGES'], rows)
      : [`No conversation is ${status}.`]),
    ...morePages(page),
  ]);
  return 'ok';
}

export async function show(session: Session, app: string, handle: string, options: { limit?: number }): Promise<Exit> {
  const conversation = await session.operator(app).showConversation(handle, options);
  const { status, heldSince, ended, peer, state, messages, length } = conversation;
  const rows = messages.map((message) => [message.id, message.status, message.queue, errorText(message.error)]);
  await session.answer(conversation, () => [
    ...facts({
      Conversation: handle,
      Status: status,
      Held: heldSince === undefined ? undefined : ago(heldSince),
      Ended: ended && `${ago(ended.at)}, by ${ended.by}`,
      Error: ended?.error && `${ended.error.code}: ${ended.error.description}`,
      'Other side': peer,
    }),
    ...(state === undefined ? ['', 'It has no state.'] : ['', 'State', ...indented(jsonOf(state, 2))]),
    ...(rows.length > 0
      ? [
          '',
          `${counted(length)} in the backlog. The rest wait for the first.`,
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
      `This will end ${handle}, discard ${counted(length, 'unfinished message')}, and remove its state for good.`,
    ]));
  const changed = await operator.endConversation(handle, { ...ending, revision: asked ? revision : undefined });
  await session.answer({ handle, changed }, () => [changed ? `Ended ${handle}.` : `${handle} had already ended.`]);
  return 'ok';
}

export async function reopen(session: Session, app: string, handle: string): Promise<Exit> {
  await session.operator(app).reopenConversation(handle);
  await session.answer({ handle, changed: true }, () => [`Reopened ${handle}, with no state.`]);
  return 'ok';
}
