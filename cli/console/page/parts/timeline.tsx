import type { ComponentChildren } from 'preact';
import { describeError, queueName, SECOND } from '../../../../shared/operator/browser.ts';
import type { HistoryEntry, MessageDetail } from '../../../../shared/operator/index.ts';
import { figure } from '../../../words.ts';
import { duration, fullTime, KINDS } from '../words.ts';
import { Ago, type Tone } from './basics.tsx';
import { Icon, type IconName } from './icon.tsx';

interface Entry {
  readonly icon: IconName;
  readonly tone: Tone;
  readonly title: ComponentChildren;
  readonly detail?: string | undefined;
}

export function Timeline({ application, message }: { application: string; message: MessageDetail }) {
  const { sentAt, history, dueAt, status, queue } = message;
  if (sentAt === undefined && history.length === 0)
    return <p class="hint">No attempt failed, so there is no history.</p>;
  return (
    <ol class="timeline">
      {sentAt !== undefined && <Row icon="arrow" tone="plain" title={`Sent to ${application}`} at={sentAt} />}
      {history.map((entry, index) => {
        const since = history[index - 1]?.at ?? sentAt ?? entry.at;
        const shown = describeEntry(entry, application);
        const before = history.slice(0, index).findLast(({ type }) => type === 'aborted');
        // Eighteen copies of one error would hide the attempt that failed differently.
        const repeated =
          entry.type === 'aborted' && before && describeEntry(before, application).detail === shown.detail;
        return <Row key={index} {...shown} detail={repeated ? undefined : shown.detail} at={entry.at} since={since} />;
      })}
      {dueAt !== undefined && (
        <Row
          icon="clock"
          tone={status === 'scheduled' ? 'plain' : 'warn'}
          title={
            <>
              {status === 'scheduled' ? 'Scheduled' : `Next attempt on ${queue}`}, due <Ago at={dueAt} due />
            </>
          }
          at={dueAt}
        />
      )}
      {status === 'paused' && (
        <Row icon="pause" tone="warn" title="Paused until its circuit is closed and the queue plays" />
      )}
      {status === 'parked' && (
        <Row icon="pause" tone="plain" title="Parked until the earlier messages of its conversation finish" />
      )}
    </ol>
  );
}

const Row = ({ icon, tone, title, detail, at, since }: Entry & { at?: number; since?: number }) => (
  <li>
    <span class={`disc ${tone}`}>
      <Icon name={icon} />
    </span>
    <div>
      {title} {at && since && at - since >= SECOND && <span class="wait">after {duration(at - since)}</span>}
      {detail && <p>{detail}</p>}
    </div>
    {at !== undefined && <time title={fullTime(at)}>{timeOf(at, since)}</time>}
  </li>
);

/** With the day only where it has changed since the entry before. */
function timeOf(at: number, since = at): string {
  const sameDay = new Date(at).toDateString() === new Date(since).toDateString();
  const day = sameDay ? {} : ({ month: 'short', day: 'numeric' } as const);
  return new Date(at).toLocaleTimeString(undefined, { ...day, hourCycle: 'h23' });
}

function describeEntry(entry: HistoryEntry, application: string): Entry {
  const detail = 'error' in entry ? describeError(entry.error) : undefined;
  const on = 'queue' in entry ? `on ${queueName(application, entry.queue)}` : '';
  switch (entry.type) {
    case 'aborted':
      return { icon: 'cross', tone: 'warn', title: `Attempt ${entry.attempt} failed ${on}`, detail };
    case 'moved': {
      const to = queueName(application, entry.to);
      if (entry.by) return { icon: 'replay', tone: 'good', title: <b>{`Replayed on ${to} by ${entry.by}`}</b> };
      return { icon: 'arrow', tone: 'plain', title: <b>Moved to {to}</b> };
    }
    case 'deferred':
      return { icon: 'clock', tone: 'warn', title: 'Asked to wait, with no attempt counted', detail };
    case 'edited':
      return { icon: 'pencil', tone: 'good', title: <b>Edited by {entry.by}</b> };
    case 'hook-failed':
      return { icon: 'cross', tone: 'bad', title: `Its ${entry.hook} failed`, detail };
    case 'died':
      return { icon: 'alert', tone: 'bad', title: <b>Died</b>, detail: KINDS[entry.kind].meaning };
    case 'discarded':
      return { icon: 'bin', tone: 'plain', title: <b>Discarded by {entry.by}</b>, detail: entry.reason };
    case 'erased':
      return { icon: 'bin', tone: 'plain', title: <b>Erased by {entry.by}</b>, detail: entry.reason };
    case 'committed':
      return { icon: 'check', tone: 'good', title: <b>Committed {on}</b> };
    case 'compensated':
      return { icon: 'check', tone: 'good', title: <b>Compensated by the exception class</b> };
    case 'omitted':
      return { icon: 'clock', tone: 'plain', title: `${figure(entry.entries)} more, not kept` };
  }
}
