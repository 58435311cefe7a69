import type { Happening } from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import { timestamp } from '../output/format.ts';
import { describeEntry } from '../output/history.ts';
import { jsonOf, line, note, print } from '../output/terminal.ts';
import type { Session } from '../session.ts';

export async function watch(session: Session, app: string, { since }: { since?: number }): Promise<Exit> {
  const signal = session.interruptible();
  if (process.stderr.isTTY) note(`Watching ${app}. Ctrl-C ends it.`);
  for await (const happening of session.operator(app).watch({ since, signal })) {
    await print(session.json ? jsonOf(happening) : line(`${timestamp(happening.at)}  ${describe(app, happening)}`));
  }
  return 'ok';
}

function describe(app: string, happening: Happening): string {
  if ('id' in happening) return `${happening.id}  ${describeEntry(app, happening)}`;
  const { type, by, reason } = happening;
  return `the queue was turned ${type === 'queue-enabled' ? 'on' : 'off'} by ${by}${reason ? `: ${reason}` : ''}`;
}
