import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { atom } from '../atom.ts';
import { Button, Notice, type Parent } from '../parts/small.tsx';

// The open dialog is not a child of a list, because a row may vanish while its dialog is open.
const current = atom<VNode | undefined>(undefined);

export const openDialog = current.set;
export const OpenDialog = () => current.useValue() ?? null;

/** The form's fields by name. An empty one is undefined. */
export type Answers = (name: string) => string | undefined;

interface Props extends Parent {
  title: string;
  wide?: boolean;
  /** Without it there is nothing to confirm. What it throws is shown, and the dialog stays. */
  onConfirm?(answers: Answers): Promise<unknown>;
  confirm?: string;
  danger?: boolean;
  disabled?: boolean;
  /** Stops Escape from closing the dialog, where that would lose the user's edits. */
  precious?: boolean;
}

/** The browser's own modal, which keeps the focus inside and gives it back afterwards. */
export function Dialog({ title, wide, onConfirm, confirm, danger, disabled, precious, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();

  async function submit(form: HTMLFormElement) {
    if (busy || disabled) return;
    const data = new FormData(form);
    setBusy(true);
    try {
      await onConfirm?.((name) => data.get(name)?.toString().trim() || undefined);
      close();
    } catch (error) {
      setProblem(error instanceof Error ? error.message : String(error));
      setBusy(false);
    }
  }

  return (
    <dialog
      ref={dialog}
      class={wide ? 'wide' : undefined}
      aria-label={title}
      onCancel={(event) => (precious || busy) && event.preventDefault()}
      onClose={() => current.set(undefined)}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void submit(event.currentTarget);
        }}
      >
        <h2>{title}</h2>
        <div class="content">{children}</div>
        {problem && <Notice tone="bad">{problem}</Notice>}
        <footer>
          <Button onClick={close}>{onConfirm ? 'Cancel' : 'Close'}</Button>
          {onConfirm && (
            <button type="submit" class={`button ${danger ? 'danger' : 'primary'}`} disabled={disabled || busy}>
              {confirm}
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

export const Tick = ({ ticked, onTick, children }: Parent & { ticked: boolean; onTick(ticked: boolean): void }) => (
  <label class="tick">
    <input type="checkbox" checked={ticked} onChange={(event) => onTick(event.currentTarget.checked)} />
    <span>{children}</span>
  </label>
);
