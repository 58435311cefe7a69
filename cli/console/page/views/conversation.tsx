import type { ConversationDetail, MessageDetail } from '../../../../shared/operator/index.ts';
import { EndDialog, ReopenDialog } from '../dialogs/conversation.tsx';
import { openDialog } from '../dialogs/dialog.tsx';
import { CommandButtons } from '../parts/command-buttons.tsx';
import { Heading } from '../parts/heading.tsx';
import { Link } from '../parts/link.tsx';
import { Ago, Badge, Button, Card, Code, Facts, Notice, type Parent } from '../parts/small.tsx';
import { Loaded } from '../parts/states.tsx';
import { useMayCommand, useQuery } from '../queries.ts';
import { figure, fullTime } from '../words.ts';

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
            <Button onClick={() => openDialog(<ReopenDialog {...target} revision={conversation.revision} />)}>
              Reopen
            </Button>
          ) : (
            <Button
              icon="cross"
              onClick={() =>
                openDialog(<EndDialog {...target} revision={conversation.revision} length={conversation.length} />)
              }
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
  const { handle, state, peer, heldSince, ended, length, messages } = conversation;
  const [holder, ...parked] = messages;
  const listed = { app, view: 'messages', conversation: handle } as const;
  return (
    <>
      {ended && (
        <Notice tone="plain">
          <strong>
            Ended by {ended.by}, <Ago at={ended.at} />
            {ended.error ? `, with error ${ended.error.code}:` : '.'}
          </strong>{' '}
          {ended.error?.description} <Link to={{ ...listed, status: 'discarded' }}>See what was discarded</Link>
        </Notice>
      )}
      <Facts
        of={{
          'Unfinished messages': figure(length),
          'Held since': heldSince && fullTime(heldSince),
          'Other side': peer && <Link to={{ app: peer, handle }}>{peer}</Link>,
          'Discards messages until': ended && fullTime(ended.until),
        }}
      />
      <div class="columns">
        <div>
          <Card title="Held by">
            {holder ? (
              <InLine app={app} message={holder} queue={1}>
                <CommandButtons application={app} selection={{ id: holder.id, revision: holder.revision }} />
              </InLine>
            ) : (
              <p class="hint">No message holds this conversation.</p>
            )}
          </Card>
          {parked.length > 0 && (
            <Card title="Parked behind it" tools={<span class="muted">In order, with no attempt counted</span>}>
              {parked.map((message, index) => (
                <InLine key={message.id} app={app} message={message} queue={index + 2} />
              ))}
              {length > messages.length && (
                <p class="hint">
                  <Link to={{ ...listed, status: 'parked', sort: 'oldest' }}>See all {figure(length - 1)}</Link>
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

function InLine({ app, message, queue, children }: Parent & { app: string; message: MessageDetail; queue: number }) {
  const { id, status, error, body } = message;
  return (
    <div class="backlog-entry" data-row>
      <span class="disc plain">{queue}</span>
      <div>
        <Link class="mono" to={{ app, message: id }}>
          {id}
        </Link>{' '}
        <Badge status={status} />
        <small class={error ? undefined : 'mono'}>
          {error ? `${error.name}: ${error.message}` : body?.slice(0, 200)}
        </small>
        {children}
      </div>
    </div>
  );
}
