// A shortcut clicks the control that declares it, so it works only while that control is on the page.
export const SHORTCUTS = [
  ['/', 'Search'],
  ['j k', 'Next and previous row'],
  ['Enter', 'Open the row'],
  ['x', 'Select the row'],
  ['r', 'Replay'],
  ['d', 'Discard'],
  ['e', 'Edit the message'],
  ['1 2 3', 'Causes, messages, conversations'],
  ['Esc', 'Close a dialog, or leave a field'],
  ['?', 'This list'],
] as const;

export function listenForKeys(): void {
  addEventListener('keydown', (event) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    if (ctrlKey || metaKey || altKey || document.querySelector('dialog[open]')) return;
    if (!(target instanceof HTMLElement)) return;
    if (target.matches('input:not([type=checkbox]), textarea, select')) {
      if (key !== 'Escape') return;
      target.blur();
    } else if (key === 'j' || key === 'k') {
      focusRow(target, key === 'j' ? 1 : -1);
    } else if (!press(target, key)) {
      return;
    }
    event.preventDefault();
  });
}

function focusRow(from: Element, by: number): void {
  const rows = [...document.querySelectorAll('[data-row]')];
  const index = rows.findIndex((row) => row.contains(from));
  rows[index < 0 ? 0 : index + by]?.querySelector('a')?.focus();
}

/** A control in a row counts only while the focus is in that row, and then comes first. */
function press(from: Element, key: string): boolean {
  const all = [...document.querySelectorAll<HTMLElement>(`[aria-keyshortcuts="${CSS.escape(key)}"]`)];
  const within = (row: Element | null) => all.find((control) => control.closest('[data-row]') === row);
  const control = within(from.closest('[data-row]')) ?? within(null);
  if (control?.matches('[type=search]')) control.focus();
  else control?.click();
  return control !== undefined;
}
