import { describeError, PLAIN_CIRCUIT } from '../../../../shared/operator/browser.ts';
import type { CircuitStatus } from '../../../../shared/operator/index.ts';
import { counted } from '../../../words.ts';
import { CloseCircuitDialog, OpenCircuitDialog } from '../dialogs/circuit.tsx';
import { openDialog } from '../dialogs/dialog.tsx';
import { useMayCommand } from '../queries.ts';
import { Ago, Button, Facts, Notice } from './basics.tsx';
import { Link } from './link.tsx';

export function CircuitNotice({ application, circuit }: { application: string; circuit: CircuitStatus }) {
  const mayCommand = useMayCommand();
  const { name, state, paused, since, cause, lastProbe } = circuit;
  const component = name === PLAIN_CIRCUIT ? undefined : name;
  return (
    <Notice tone={state === 'open' ? 'bad' : 'busy'} alert={false}>
      <strong>
        The circuit of {name} is {state}
      </strong>
      <Facts
        of={{
          Since: since === undefined ? undefined : <Ago at={since} />,
          'Opened by': cause?.by,
          Cause: cause && [cause.reason, cause.error && describeError(cause.error)].join(' '),
          Waiting: (
            <Link to={{ app: application, view: 'messages', status: 'paused', component }}>
              {counted(paused, 'paused message')}
            </Link>
          ),
          'Last probe': lastProbe ? (
            <>
              <Ago at={lastProbe.at} />, <Link to={{ app: application, message: lastProbe.id }}>{lastProbe.id}</Link>:{' '}
              {lastProbe.error ? describeError(lastProbe.error) : 'no result yet'}
            </>
          ) : (
            cause && (cause.byHand ? 'None, as it was opened by hand' : 'None yet')
          ),
        }}
      />
      {cause && mayCommand && (
        <div class="actions">
          <Button onClick={() => openDialog(<CloseCircuitDialog application={application} circuit={circuit} />)}>
            Close the circuit
          </Button>
          {!cause.byHand && (
            <Button onClick={() => openDialog(<OpenCircuitDialog application={application} name={name} />)}>
              Keep it open
            </Button>
          )}
        </div>
      )}
    </Notice>
  );
}
