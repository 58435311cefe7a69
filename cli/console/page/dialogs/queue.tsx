import { sendCommand } from '../queries.ts';
import { Dialog, Field } from './dialog.tsx';

export const TurnOffDialog = ({ application }: { application: string }) => (
  <Dialog
    title={`Turn ${application} off`}
    confirm="Turn off"
    danger
    onConfirm={(answers) => sendCommand('disableQueue', { application, reason: answers('reason') })}
  >
    <p>No message is played while the queue is off. Sends still succeed, and wait.</p>
    <Field label="Reason" hint="Optional. It is shown here, and announced.">
      <input name="reason" maxLength={1000} autocomplete="off" />
    </Field>
  </Dialog>
);

export const TurnOnDialog = ({ application, offSince }: { application: string; offSince: number | undefined }) => (
  <Dialog
    title={`Turn ${application} on`}
    confirm="Turn on"
    onConfirm={() => sendCommand('enableQueue', { application, offSince })}
  >
    <p>The messages that have been waiting will be played. Deal with the cause first.</p>
  </Dialog>
);
