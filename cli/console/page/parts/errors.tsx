import type { ApiError } from '../api.ts';
import { useStaleness } from '../staleness.ts';
import { Ago, Notice } from './basics.tsx';

/** Where an explanation has nothing better than an error's own name and text. */
const RAW_ERROR = /\b(?:[A-Z]\w*)?(?:Error|Exception): .*/s;

/** An error in plain words. What the SDK said of an unforeseen fault is there for whoever opens it. */
export function Explained({
  error: { code, message },
}: {
  error: { code?: ApiError['code'] | undefined; message: string };
}) {
  const raw = code === 'failed' ? RAW_ERROR.exec(message) : null;
  if (!raw) return <>{message}</>;
  return (
    <>
      {message.slice(0, raw.index)}A call failed for an unforeseen reason.
      <details class="detail">
        <summary>Technical detail</summary>
        <code>{raw[0]}</code>
      </details>
    </>
  );
}

export function StaleNotice() {
  const staleness = useStaleness();
  if (!staleness) return null;
  return (
    <Notice tone="bad">
      <strong>
        {staleness.general ? 'This' : 'Some of this'} is out of date: it was read <Ago at={staleness.readAt} />.
      </strong>{' '}
      <Explained error={staleness.error} />
    </Notice>
  );
}
