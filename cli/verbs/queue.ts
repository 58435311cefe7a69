import type { Exit } from '../exit.ts';
import { answerWithResult } from '../output/result.ts';
import type { Session } from '../session.ts';

export async function enable(session: Session, app: string): Promise<Exit> {
  const result = await session.operator(app).command({ verb: 'enableQueue' });
  return answerWithResult(session, result, (changed) => ({ on: true, changed }));
}

export async function disable(session: Session, app: string, { reason }: { reason?: string }): Promise<Exit> {
  const result = await session.operator(app).command({ verb: 'disableQueue', reason });
  return answerWithResult(session, result, (changed) => ({ on: false, changed }));
}
