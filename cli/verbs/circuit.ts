import type { Exit } from '../exit.ts';
import { answerWithResult } from '../output/result.ts';
import type { Session } from '../session.ts';

const circuitVerb =
  (verb: 'openCircuit' | 'closeCircuit') =>
  async (session: Session, app: string, name: string, { reason }: { reason?: string }): Promise<Exit> => {
    const result = await session.operator(app).command({ verb, name, reason });
    return answerWithResult(session, result, (changed) => ({ circuit: name, open: verb === 'openCircuit', changed }));
  };

export const open = circuitVerb('openCircuit');
export const close = circuitVerb('closeCircuit');
