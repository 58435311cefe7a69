import type { ComponentChildren } from 'preact';
import type { ApiError } from '../api.ts';
import type { Query } from '../queries.ts';
import { Button, type Parent, type Tone } from './basics.tsx';
import { Explained } from './errors.tsx';
import { Icon, type IconName } from './icon.tsx';

interface EmptyProps extends Parent {
  title: string;
  icon: IconName;
  tone?: Tone;
}

export const Empty = ({ title, icon, tone = 'plain', children }: EmptyProps) => (
  <div class="empty" role={tone === 'bad' ? 'alert' : undefined}>
    <span class={`disc ${tone}`}>
      <Icon name={icon} />
    </span>
    <h2>{title}</h2>
    {children}
  </div>
);

const TITLES: Record<ApiError['code'], string> = {
  invalid: 'That cannot be asked',
  'not-found': 'Not found',
  refused: 'Refused',
  forbidden: 'Refused',
  credentials: 'AWS needs you to sign in',
  denied: 'AWS denied access',
  unreachable: 'AWS cannot be reached',
  failed: 'Something went wrong',
  token: 'This console is locked',
  gone: 'No connection',
};

export const Failure = ({ error, retry }: { error: ApiError; retry(): void }) => (
  <Empty title={TITLES[error.code]} icon={error.code === 'token' ? 'lock' : 'alert'} tone="bad">
    <div class="why">
      <Explained error={error} />
    </div>
    <Button onClick={retry}>Try again</Button>
  </Empty>
);

const Loading = ({ what }: { what: ComponentChildren }) => (
  <div class="loading" role="status">
    <p>{what}…</p>
    <i />
    <i />
    <i />
  </div>
);

interface LoadedProps<Value> {
  query: Query<Value>;
  doing: ComponentChildren;
  children(value: Value): ComponentChildren;
}

/** Shows a query while it loads, fails or has a value. In an outage the last value stays, and the shell says so. */
export function Loaded<Value>({ query: { value, error, retry }, doing, children }: LoadedProps<Value>) {
  if (value === undefined) return error ? <Failure error={error} retry={retry} /> : <Loading what={doing} />;
  return <>{children(value)}</>;
}

/** Good news about an empty list, which is withheld while the list may be out of date. */
export const AllClear = ({ title, stale, children }: Parent & { title: string; stale: boolean }) =>
  stale ? (
    <Empty title="This list was empty when it was last read" icon="clock" />
  ) : (
    <Empty title={title} icon="check" tone="good">
      {children}
    </Empty>
  );
