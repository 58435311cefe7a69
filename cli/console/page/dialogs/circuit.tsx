import type { CircuitStatus } from '../../../../shared/operator/index.ts';
import { counted } from '../../../words.ts';
import { sendCommand } from '../queries.ts';
import { Dialog, Field } from './dialog.tsx';

const Reason = () => (
  <Field label="Reason" hint="Optional. It is announced.">
    <input name="reason" maxLength={1000} autocomplete="off" />
  </Field>
);

/** With `name`, the breaker has opened that circuit, and this makes it a person's decision. */
export const OpenCircuitDialog = ({ application, name }: { application: string; name?: string }) => (
  <Dialog
    title={name ? `Keep the circuit of ${name} open` : `Open a circuit of ${application}`}
    confirm={name ? 'Keep it open' : 'Open the circuit'}
    danger
    onConfirm={(answers) =>
      sendCommand('openCircuit', { application, name: name ?? answers('component') ?? '', reason: answers('reason') })
    }
  >
    <p>Its messages wait, uncounted, until somebody closes it. It neither probes nor expires. Other circuits run on.</p>
    {!name && (
      <Field label="Component" hint="Its exact name, or onMessage for the messages of no component.">
        <input name="component" required autocomplete="off" />
      </Field>
    )}
    <Reason />
  </Dialog>
);

export function CloseCircuitDialog({ application, circuit }: { application: string; circuit: CircuitStatus }) {
  const { name, since, paused } = circuit;
  return (
    <Dialog
      title={`Close the circuit of ${name}`}
      confirm="Close the circuit"
      onConfirm={(answers) =>
        sendCommand('closeCircuit', { application, name, openSince: since, reason: answers('reason') })
      }
    >
      <p>
        {counted(paused, 'paused message')} will be played, oldest first, and attempts count again. Deal with the cause
        first.
      </p>
      <Reason />
    </Dialog>
  );
}
