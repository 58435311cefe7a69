import { once } from 'node:events';
import type { Exit } from '../exit.ts';
import { note } from '../output/terminal.ts';
import type { Session } from '../session.ts';
import { awsAccount } from './account.ts';
import { prebuiltPage } from './page-files.ts';
import { startConsole } from './server.ts';

export async function serve(
  session: Session,
  application: string | undefined,
  { port, readOnly = false }: { port?: number; readOnly?: boolean },
): Promise<Exit> {
  const account = awsAccount(session.aws, session.by);
  const { url, close } = await startConsole({ account, page: prebuiltPage(), port, readOnly, application });
  const interrupted = once(session.interruptible(), 'abort');
  await session.answer({ url, readOnly }, () => [url]);
  note(
    `Open that address, and keep it to yourself${readOnly ? '' : ': whoever has it can run commands as you'}. Ctrl-C ends it.`,
  );

  await interrupted;
  const cutShort = await close();
  for (const { verb, application, progress, total } of cutShort) {
    note(`Stopped a ${verb} in ${application} after ${progress.done} of ${total} messages.`);
  }
  return cutShort.length > 0 ? 'interrupted' : 'ok';
}
