import type { QueueStatus, Status } from '../../../../shared/operator/index.ts';
import { figure } from '../../../words.ts';
import { duration } from '../words.ts';
import { Link } from './link.tsx';

/** The queues as rising steps, with the dead queue where they end. Each leads to its failed messages. */
export function Ladder({ status, chosen }: { status: Status; chosen?: QueueStatus['queue'] | undefined }) {
  return (
    <ol class="ladder" aria-label={`The ladder of ${status.application}`}>
      {status.ladder.map((queue, height) => (
        <li key={queue.name} class={classOf(queue)} style={{ '--height': height }}>
          <Link
            to={{ app: status.application, view: 'messages', queue: queue.queue }}
            aria-current={queue.queue === chosen}
            title={queue.name}
          >
            <span class="name">
              <bdi>{queue.name}</bdi>
            </span>
            <strong>{figure(queue.depth)}</strong>
            <small>{ruleOf(queue, status)}</small>
          </Link>
        </li>
      ))}
    </ol>
  );
}

function classOf({ queue, depth }: QueueStatus): string {
  const tone = queue === 'dead' ? 'bad' : queue === 'input' ? 'busy' : 'warn';
  return `${queue === 'dead' ? 'end' : 'step'} ${depth > 0 ? tone : 'idle'}`;
}

function ruleOf({ queue, delayMs, attempts }: QueueStatus, { poisonMessages }: Status): string {
  if (queue === 'dead') return 'never expires';
  if (poisonMessages === 'disable-queue') return 'off at the fifth rollback';
  return `${delayMs > 0 ? `wait ${duration(delayMs)}` : 'no wait'} · ${attempts === 1 ? '1\u00a0try' : `${attempts}\u00a0tries`}`;
}
