import { useState } from 'preact/hooks';
import { LIMITS } from '../../../../shared/operator/browser.ts';
import type { ConversationDetail } from '../../../../shared/operator/index.ts';
import { counted } from '../../../words.ts';
import { call } from '../api.ts';
import { Ago, Notice } from '../parts/basics.tsx';
import { sendCommand, useQuery } from '../queries.ts';
import { type Answers, Checkbox, Dialog, Field } from './dialog.tsx';

interface Props {
  application: string;
  /** As it was when the dialog opened. */
  conversation: ConversationDetail;
}

export const EndedBy = ({ ended: { by, at, error } }: { ended: NonNullable<ConversationDetail['ended']> }) => (
  <>
    <strong>
      Ended by {by}, <Ago at={at} />
      {error ? `, with error ${error.code}:` : '.'}
    </strong>{' '}
    {error?.description}
  </>
);

export function EndDialog({ application, conversation }: Props) {
  const target = { application, handle: conversation.handle };
  const { length, ended } = useQuery('showConversation', { ...target, limit: 0 }, 1000).value ?? conversation;
  const [revision, setRevision] = useState(conversation.revision);
  const [how, setHow] = useState('error');

  async function end(answers: Answers) {
    const error = { code: Number(answers('code')), description: answers('description') ?? '' };
    const result = await sendCommand('endConversation', {
      ...target,
      revision,
      error: how === 'error' ? error : undefined,
      cleanup: how === 'cleanup',
    });
    // The user has now been told of the change, and may press again without typing it all anew.
    if (result.result === 'not-done') {
      const now = await call('showConversation', { ...target, limit: 0 }).catch(() => conversation);
      setRevision(now.revision);
    }
    return result;
  }
  return (
    <Dialog title={`End ${target.handle}`} confirm="End the conversation" danger onConfirm={end}>
      {ended && (
        <Notice tone="warn">
          <EndedBy ended={ended} />
        </Notice>
      )}
      <p aria-live="polite">
        Its state is removed for good
        {length > 0 && (
          <>
            , with <b>{counted(length, 'unfinished message')}</b> discarded
          </>
        )}
        . Later messages are discarded too, until it is reopened.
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

export function ReopenDialog({ application, conversation: { handle, revision, ended } }: Props) {
  const [both, setBoth] = useState(true);
  const peer = ended?.peer;
  return (
    <Dialog
      title={`Reopen ${handle}`}
      confirm={peer === undefined ? 'Reopen' : both ? 'Reopen both sides' : 'Reopen this side only'}
      onConfirm={() => sendCommand('reopenConversation', { application, handle, revision, thisSideOnly: !both })}
    >
      <p>The handle can be used again, with no state. Discarded messages stay discarded until they are replayed.</p>
      {peer !== undefined && (
        <Checkbox checked={both} onCheck={setBoth}>
          Also reopen its other side, in {peer}
        </Checkbox>
      )}
      {!both && (
        <Notice tone="warn">Until it is reopened there too, {peer} discards whatever this side sends it.</Notice>
      )}
    </Dialog>
  );
}
