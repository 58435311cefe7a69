import { describeError } from '../../../../shared/operator/browser.ts';
import type { ConversationDetail, MessageDetail } from '../../../../shared/operator/index.ts';
import { figure } from '../../../words.ts';
import { EndDialog, EndedBy, ReopenDialog } from '../dialogs/conversation.tsx';
import { openDialog } from '../dialogs/dialog.tsx';
import { DraftNotice, EditButton } from '../dialogs/edit.tsx';
import { Badge, Button, Card, Code, Facts, Notice, type Parent } from '../parts/basics.tsx';
import { CommandButtons } from '../parts/command-buttons.tsx';
import { Heading } from '../parts/heading.tsx';
import { Link } from '../parts/link.tsx';
import { Loaded } from '../parts/states.tsx';
import { useMayCommand, useQuery } from '../queries.ts';
import { fullTime } from '../words.ts';

export function Conversation(target: { application: string; handle: string }) {
  const { application: app, handle } = target;
  const query = useQuery('showConversation', target);
  const conversation = query.value;
  const mayCommand = useMayCommand();
  return (
    <>
      <Heading
        trail={[
          [app, { app }],
          ['Conversations', { app, view: 'conversations' }],
        ]}
        name={handle}
        badge={conversation && <Badge status={conversation.status} />}
      >
        {mayCommand &&
          conversation &&
          (conversation.ended ? (
            <Button onClick={() => openDialog(<ReopenDialog application={app} conversation={conversation} />)}>
              Reopen
            </Button>
          ) : (
            <Button
              icon="cross"
              onClick={() => openDialog(<EndDialog application={app} conversation={conversation} />)}
            >
              End conversation
            </Button>
          ))}
      </Heading>
      <Loaded query={query} doing="Reading the conversation">
        {(conversation) => <Details app={app} conversation={conversation} />}
      </Loaded>
    </>
  );
}

function Details({ app, conversation }: { app: string; conversation: ConversationDetail }) {
  const { handle, state, peer, heldSince, ended, waitsFor, length, messages } = conversation;
  const holder = waitsFor === 'message' ? messages[0] : undefined;
  const parked = messages.slice(holder ? 1 : 0);
  const otherSide = peer ?? ended?.peer;
  const listed = { app, view: 'messages', conversation: handle } as const;
  return (
    <>
      {ended && (
        <Notice tone="plain">
          <EndedBy ended={ended} /> <Link to={{ ...listed, status: 'discarded' }}>See what was discarded</Link>
        </Notice>
      )}
      {waitsFor === 'queue' && (
        <Notice tone="warn">
          <strong>The rest waits for the queue, which is off.</strong> No message is at fault. Once it is turned on,
          they are {ended ? 'discarded' : 'played in order'}. <Link to={{ app }}>See the queue</Link>
        </Notice>
      )}
      {waitsFor === 'circuit' && (
        <Notice tone="warn">
          <strong>The first message is paused for its circuit.</strong> They are played in order once it is resumed.{' '}
          <Link to={{ app }}>See the circuit</Link>
        </Notice>
      )}
      {waitsFor === 'player' && (
        <Notice tone="plain">
          No message is at fault. The rest are being {ended ? 'discarded' : 'played in order'}.
        </Notice>
      )}
      <Facts
        of={{
          'Unfinished messages': figure(length),
          'Held since': heldSince && fullTime(heldSince),
          'Other side': otherSide && <Link to={{ app: otherSide, handle }}>{otherSide}</Link>,
          'Discards messages until': ended && fullTime(ended.until),
        }}
      />
      <div class="columns">
        <div>
          {(holder || length === 0) && (
            <Card title="Held by">
              {holder ? (
                <BacklogEntry app={app} message={holder} position={1}>
                  <CommandButtons application={app} selection={{ id: holder.id, revision: holder.revision }}>
                    <EditButton application={app} id={holder.id} />
                  </CommandButtons>
                  <DraftNotice application={app} id={holder.id} editable />
                </BacklogEntry>
              ) : (
                <p class="hint">No message holds this conversation.</p>
              )}
            </Card>
          )}
          {parked.length > 0 && (
            <Card
              title={holder ? 'Parked behind it' : 'Waiting'}
              tools={<span class="muted">In order, with no attempt counted</span>}
            >
              {parked.map((message, index) => (
                <BacklogEntry key={message.id} app={app} message={message} position={index + (holder ? 2 : 1)} />
              ))}
              {length > messages.length && (
                <p class="hint">
                  <Link to={{ ...listed, status: 'parked', sort: 'oldest' }}>
                    See all {figure(length - (holder ? 1 : 0))}
                  </Link>
                </p>
              )}
            </Card>
          )}
        </div>
        <Card title="State">
          {state === undefined ? (
            <p class="hint">It has no state.</p>
          ) : (
            <Code>{JSON.stringify(state, undefined, 2)}</Code>
          )}
        </Card>
      </div>
    </>
  );
}

function BacklogEntry({
  app,
  message,
  position,
  children,
}: Parent & { app: string; message: MessageDetail; position: number }) {
  const { id, status, error, body } = message;
  return (
    <div class="backlog-entry" data-row>
      <span class="disc plain">{position}</span>
      <div>
        <Link class="mono" to={{ app, message: id }}>
          {id}
        </Link>{' '}
        <Badge status={status} />
        <small class={error ? undefined : 'mono'}>{error ? describeError(error) : body?.slice(0, 200)}</small>
        {children}
      </div>
    </div>
  );
}
