import { useState } from 'preact/hooks';
import { LIMITS } from '../../../../shared/operator/browser.ts';
import { sendCommand } from '../queries.ts';
import { counted } from '../words.ts';
import { type Answers, Dialog, Field } from './dialog.tsx';

interface Target {
  application: string;
  handle: string;
  /** As it was when the dialog opened. */
  revision: string;
}

export function EndDialog({ length, ...target }: Target & { length: number }) {
  const [how, setHow] = useState('error');
  const errorIn = (answers: Answers) => ({ code: Number(answers('code')), description: answers('description') ?? '' });
  const end = (answers: Answers) =>
    sendCommand('endConversation', {
      ...target,
      error: how === 'error' ? errorIn(answers) : undefined,
      cleanup: how === 'cleanup',
    });
  return (
    <Dialog title={`End ${target.handle}`} confirm="End the conversation" danger onConfirm={end}>
      <p>
        Its state is removed for good{length > 0 && `, with ${counted(length, 'unfinished message')} discarded`}. Later
        messages are discarded too, until it is reopened.
      </p>
      <Field label="How">
        <select value={how} onChange={(event) => setHow(event.currentTarget.value)}>
          <option value="error">With an error, which the other side is told</option>
          <option value="normally">Normally</option>
          <option value="cleanup">As a cleanup, without telling the other side</option>
        </select>
      </Field>
      {how === 'error' && (
        <>
          <Field label="Error code" hint="A positive whole number of the application's choosing.">
            <input name="code" type="number" min={1} required />
          </Field>
          <Field label="Description">
            <textarea name="description" rows={3} maxLength={LIMITS.endDescriptionLength} required />
          </Field>
        </>
      )}
    </Dialog>
  );
}

export const ReopenDialog = (target: Target) => (
  <Dialog
    title={`Reopen ${target.handle}`}
    confirm="Reopen"
    onConfirm={() => sendCommand('reopenConversation', target)}
  >
    <p>The handle can be used again, with no state. Discarded messages stay discarded until they are replayed.</p>
  </Dialog>
);
