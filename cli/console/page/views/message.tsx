import type { Reason } from '../../../../shared/operator/browser.ts';
import { DraftNotice, EditButton } from '../dialogs/edit.tsx';
import { Badge, Card, Code, Facts, Notice } from '../parts/basics.tsx';
import { CommandButtons } from '../parts/command-buttons.tsx';
import { Heading } from '../parts/heading.tsx';
import { Link } from '../parts/link.tsx';
import { Payload, type Shown } from '../parts/payload.tsx';
import { Loaded } from '../parts/states.tsx';
import { Steps } from '../parts/steps.tsx';
import { Timeline } from '../parts/timeline.tsx';
import { useQuery } from '../queries.ts';
import { fullTime, KINDS } from '../words.ts';

export function Message({ application, id }: { application: string; id: string }) {
  const query = useQuery('show', { application, id });
  const message = query.value;
  const open = message?.body !== undefined && message.status !== 'committed' && message.status !== 'compensated';
  return (
    <>
      <Heading
        trail={[
          [application, { app: application }],
          ['Messages', { app: application, view: 'messages' }],
        ]}
        name={id}
        badge={message && <Badge status={message.status} />}
      >
        {open && (
          <CommandButtons
            application={application}
            selection={{ id, revision: message.revision }}
            scheduled={message.status === 'scheduled'}
            variant="primary"
          >
            <EditButton application={application} id={id} />
          </CommandButtons>
        )}
      </Heading>
      <DraftNotice application={application} id={id} editable={open} />
      <Loaded query={query} doing="Reading the message">
        {(message) => <Details application={application} message={message} />}
      </Loaded>
    </>
  );
}

function Details({ application: app, message }: { application: string; message: Shown }) {
  const { kind, error, hookError, component, conversation, sentAt, steps, destination } = message;
  return (
    <>
      {(kind === 'outcome-unknown' || kind === 'id-conflict' || kind === 'out-of-order') && (
        <Notice tone="warn">
          <strong>Check before you replay or refund.</strong> {KINDS[kind].meaning}
        </Notice>
      )}
      <Facts
        of={{
          Queue: message.queue,
          'Died as': kind && KINDS[kind].name,
          Attempts: message.attempts || undefined,
          Component: component && <Link to={{ app, view: 'messages', component }}>{component}</Link>,
          Conversation: conversation && <Link to={{ app, handle: conversation }}>{conversation}</Link>,
          Sent: sentAt && fullTime(sentAt),
          Sender: message.sender,
          'Sent by message': destination?.senderId && (
            <Link to={{ app, message: destination.senderId }}>{destination.senderId}</Link>
          ),
          'Goes to': destination && `${destination.type} ${destination.to ?? app}`,
        }}
      />
      <div class="columns">
        <div>
          {error && (
            <Card title="Last error">
              <Thrown reason={error} />
            </Card>
          )}
          {hookError && (
            <Card title="Error in its exception class or hook">
              <Thrown reason={hookError} />
            </Card>
          )}
          {steps && <Steps steps={steps} />}
          <Payload message={message} />
        </div>
        <Card title="Timeline">
          <Timeline application={app} message={message} />
        </Card>
      </div>
    </>
  );
}

const Thrown = ({ reason: { name, code, message, stack, cause }, lead }: { reason: Reason; lead?: string }) => (
  <>
    <p class="thrown">
      <span class="muted">{lead}</span> <b>{name}</b> {code && <code>[{code}]</code>} {message}
    </p>
    {stack && <Code>{stack.replace(/^ +/gm, '')}</Code>}
    {cause && <Thrown reason={cause} lead="Caused by" />}
  </>
);
