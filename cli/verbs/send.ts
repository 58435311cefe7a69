import type { Exit } from '../exit.ts';
import type { PaceOptions } from '../grammar/options.ts';
import { draftsIn } from '../input/drafts.ts';
import { withFile } from '../input/files.ts';
import { withProgress } from '../output/progress.ts';
import { answerWithReport } from '../output/report.ts';
import type { Session } from '../session.ts';
import { counted, figure } from '../words.ts';

export async function send(
  session: Session,
  app: string,
  file: string | undefined,
  options: PaceOptions & { bodies?: boolean; newIds?: boolean },
): Promise<Exit> {
  const { bodies, newIds } = options;
  const report = await withFile(file ?? '-', (path) =>
    withProgress(session, options, (bulk, onChecked) =>
      session.operator(app).send(() => draftsIn(path, bodies), { ...bulk, newIds, onChecked }),
    ),
  );
  const { sent, replayed, edited, editedInPlace } = report;
  const changes = edited > 0 ? `, ${figure(edited)} of them with your changes` : '';
  const inPlace =
    editedInPlace > 0 ? ` Edited ${figure(editedInPlace)} that had been waiting, paused, parked or scheduled.` : '';
  return answerWithReport(session, report, {
    done: `Sent ${counted(sent)}${replayed > 0 ? `, and replayed ${figure(replayed)} that had been dead or discarded${changes}` : ''}.${inPlace}`,
    skipped: `that ${app} has already finished or is still playing. --new-ids would play them a second time.`,
    again: newIds ? 'Another run with --new-ids would play those that were sent a second time.' : undefined,
  });
}
