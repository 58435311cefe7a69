import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { atom } from '../atom.ts';
import { Button, Notice, type Parent } from '../parts/basics.tsx';
import { StaleNotice } from '../parts/errors.tsx';
import { announce, type Result, ResultNotice, resultOfError } from '../parts/results.tsx';
import { useStaleness } from '../staleness.ts';

// The open dialog is not a child of a list, because a row may vanish while its dialog is open.
const current = atom<VNode | undefined>(undefined);

export const openDialog = current.set;
export const OpenDialog = () => current.useValue() ?? null;

/** The form's fields by name. An empty one is undefined. */
export type Answers = (name: string) => string | undefined;

interface Props extends Parent {
  title: string;
  wide?: boolean;
  /**
   * Without it there is nothing to confirm. The dialog closes if the command is done, or has become a job. Any other
   * result stays in it to be read.
   */
  onConfirm?(answers: Answers): Promise<Result | undefined>;
  confirm?: string;
  danger?: boolean;
  disabled?: boolean;
  /** Buttons in place of Cancel, where the user has work to keep or drop. Escape then does nothing. */
  exits?: ((close: () => void) => ComponentChildren) | undefined;
}

/** The browser's own modal, which keeps the focus inside and gives it back afterwards. */
export function Dialog({ title, wide, onConfirm, confirm, danger, disabled, exits, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [busy, setBusy] = useState(false);
  const [result, setResult] = useState<Result>();
  // A console that hangs would otherwise hold the user here for ever.
  const abandoned = useStaleness()?.error.code === 'gone' && busy;
  const locked = busy && !abandoned;
  const settled = result?.result === 'already' || result?.result === 'finishing';
  const close = () => dialog.current?.close();

  useLayoutEffect(() => dialog.current?.showModal(), []);
  useLayoutEffect(() => {
    // A browser lets the page refuse only the first `cancel` event, so the key itself is stopped.
    const onKey = (event: KeyboardEvent) =>
      event.key === 'Escape' && (locked || (exits && !settled)) && event.preventDefault();
    const onBack = () => locked || close();
    const listening = new AbortController();
    addEventListener('keydown', onKey, listening);
    addEventListener('popstate', onBack, listening);
    return () => listening.abort();
  });

  async function submit(form: HTMLFormElement) {
    if (busy || disabled || settled || !onConfirm) return;
    const data = new FormData(form);
    setBusy(true);
    setResult(undefined);
    const answer = await onConfirm((name) => data.get(name)?.toString().trim() || undefined).catch(resultOfError);
    if (answer && answer.result !== 'done' && dialog.current?.open) {
      setResult(answer);
      return setBusy(false);
    }
    if (answer) announce(answer);
    close();
  }

  return (
    <dialog
      ref={dialog}
      class={wide ? 'wide' : undefined}
      aria-label={title}
      aria-busy={busy}
      onCancel={(event) => locked && event.preventDefault()}
      onClose={() => current.set(undefined)}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void submit(event.currentTarget);
        }}
      >
        <h2>{title}</h2>
        <StaleNotice />
        {!settled && (
          <fieldset class="content" disabled={busy}>
            {children}
          </fieldset>
        )}
        {result && <ResultNotice result={result} />}
        {abandoned && <Notice tone="warn">The command was sent, and may still take effect if you close this.</Notice>}
        <footer>
          {locked && (
            <span class="muted" role="status">
              It is under way, and cannot be cancelled.
            </span>
          )}
          {exits && !busy && !settled ? (
            exits(close)
          ) : (
            <Button onClick={close} disabled={locked}>
              {onConfirm && !settled && !abandoned ? 'Cancel' : 'Close'}
            </Button>
          )}
          {onConfirm && !settled && (
            <button type="submit" class={`button ${danger ? 'danger' : 'primary'}`} disabled={disabled || busy}>
              {busy ? 'Working…' : confirm}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}

export const Field = ({ label, hint, children }: Parent & { label: string; hint?: string | undefined }) => (
  // biome-ignore lint/a11y/noLabelWithoutControl: the control is its child
  <label class="field">
    <span>{label}</span>
    {children}
    {hint && <small>{hint}</small>}
  </label>
);

export const Checkbox = ({
  checked,
  onCheck,
  children,
}: Parent & { checked: boolean; onCheck(checked: boolean): void }) => (
  <label class="tick">
    <input type="checkbox" checked={checked} onChange={(event) => onCheck(event.currentTarget.checked)} />
    <span>{children}</span>
  </label>
);
