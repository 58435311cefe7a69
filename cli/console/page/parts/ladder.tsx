import type { QueueStatus, Status } from '../../../../shared/operator/index.ts';
import { duration, figure } from '../words.ts';
import { Link } from './link.tsx';

/** The queues as rising steps, with the dead queue where they end. Each leads to its failed messages. */
export function Ladder({ status, chosen }: { status: Status; chosen?: QueueStatus['queue'] | undefined }) {
  return (
    <ol class="ladder" aria-label={`The ladder of ${status.application}`}>
      {status.ladder.map((step, height) => (
        <li key={step.name} class={classOf(step)} style={{ '--height': height }}>
          <Link
            to={{ app: status.application, view: 'messages', queue: step.queue }}
            aria-current={step.queue === chosen}
            title={step.name}
          >
            <span class="name">
              <bdi>{step.name}</bdi>
            </span>
            <strong>{figure(step.depth)}</strong>
            <small>{ruleOf(step, status)}</small>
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
