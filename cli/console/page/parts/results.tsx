// One vocabulary for what became of a command, in a dialog and in the tray.
import { useEffect } from 'preact/hooks';
import type { CommandResult } from '../../../../shared/operator/index.ts';
import { ApiError } from '../api.ts';
import { atom } from '../atom.ts';
import { Button, Notice, type Tone } from './basics.tsx';
import { Explained } from './errors.tsx';

export interface Result {
  /** It is `unconfirmed` when no answer says whether it was stored. */
  readonly result: CommandResult['result'] | 'unconfirmed';
  readonly message: string;
  readonly code?: ApiError['code'] | undefined;
}

export const RESULTS = {
  done: { tone: 'good', title: 'Done' },
  already: { tone: 'warn', title: 'Already so' },
  finishing: { tone: 'warn', title: 'Stored, and still finishing' },
  'not-done': { tone: 'bad', title: 'Not done' },
  unconfirmed: { tone: 'bad', title: 'Not confirmed' },
} as const satisfies Record<Result['result'], { tone: Tone; title: string }>;

/** After one of these, the command may have been stored all the same. */
export const mayBeStored = (code: ApiError['code']): boolean =>
  code === 'gone' || code === 'unreachable' || code === 'failed';

export function resultOfError(error: unknown): Result {
  const { code, message } = error instanceof ApiError ? error : { code: 'failed' as const, message: String(error) };
  return { result: mayBeStored(code) ? 'unconfirmed' : 'not-done', message, code };
}

/** What keeps a stored command from finishing is usually a fault. */
const ResultText = ({ result: { result, message, code } }: { result: Result }) => (
  <Explained error={{ message, code: result === 'finishing' ? 'failed' : code }} />
);

export const ResultNotice = ({ result }: { result: Result }) => (
  <Notice tone={RESULTS[result.result].tone} alert>
    <strong>{RESULTS[result.result].title}.</strong> <ResultText result={result} />
  </Notice>
);

/** How long a card that needs no attention stays. */
export const SUCCESS_SHOWN_MS = 20_000;

const announced = atom<readonly (Result & { readonly key: number })[]>([]);
let announcements = 0;

/** Shows the result of a dialog that has closed. */
export const announce = (result: Result): void =>
  announced.set([{ ...result, key: announcements++ }, ...announced.get()]);

export const ResultCards = () => (
  <>
    {announced.useValue().map((result) => (
      <ResultCard key={result.key} result={result} />
    ))}
  </>
);

function ResultCard({ result }: { result: Result }) {
  const { tone, title } = RESULTS[result.result];
  const dismiss = () => announced.set(announced.get().filter((one) => one !== result));
  useEffect(() => {
    const timer = result.result === 'done' ? setTimeout(dismiss, SUCCESS_SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, []);
  return (
    <article class={`job ${tone}`}>
      <header>
        <span>
          <strong>{title}.</strong> <ResultText result={result} />
        </span>
        <Button icon="cross" variant="quiet" label="Dismiss" onClick={dismiss} />
      </header>
    </article>
  );
}
