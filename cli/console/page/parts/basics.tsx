// Components that every view uses.
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { ConversationDetail, MessageDetail } from '../../../../shared/operator/index.ts';
import { fullTime, relative, STATUSES } from '../words.ts';
import { Icon, type IconName } from './icon.tsx';

export type Tone = 'good' | 'warn' | 'bad' | 'busy' | 'plain';

export interface Parent {
  children?: ComponentChildren;
}

const BADGES = {
  dead: ['bad', STATUSES.dead],
  waiting: ['warn', STATUSES.waiting],
  parked: ['plain', STATUSES.parked],
  paused: ['warn', STATUSES.paused],
  scheduled: ['plain', STATUSES.scheduled],
  discarded: ['plain', STATUSES.discarded],
  compensated: ['good', STATUSES.compensated],
  committed: ['good', 'Committed'],
  open: ['good', 'Open'],
  held: ['warn', 'Held'],
  ended: ['plain', 'Ended'],
} as const;

export function Badge({ status }: { status: MessageDetail['status'] | ConversationDetail['status'] }) {
  const [tone, text] = BADGES[status];
  return <span class={`badge ${tone}`}>{text}</span>;
}

export function Ago({ at, due }: { at: number; due?: boolean }) {
  const [, setText] = useState('');
  useEffect(() => {
    const timer = setInterval(() => setText(relative(at, due)), 1000);
    return () => clearInterval(timer);
  }, [at]);
  return <time title={fullTime(at)}>{relative(at, due)}</time>;
}

/** A cause's text, with the parts that differ from one message to the next marked. */
export const Pattern = ({ text }: { text: string }) => (
  <>{text.split(/<(n|time|email)>/).map((part, index) => (index % 2 ? <var key={index}>{part}</var> : part))}</>
);

export const Notice = ({ tone, alert = tone === 'bad', children }: Parent & { tone: Tone; alert?: boolean }) => (
  <div class={`notice ${tone}`} role={alert ? 'alert' : undefined}>
    {children}
  </div>
);

interface ButtonProps extends Parent {
  onClick(): void;
  icon?: IconName;
  variant?: 'primary' | 'quiet' | undefined;
  shortcut?: string | undefined;
  label?: string;
  disabled?: boolean;
}

export const Button = ({ onClick, icon, variant, shortcut, label, disabled, children }: ButtonProps) => (
  <button
    type="button"
    class={`button ${variant ?? ''}`}
    onClick={onClick}
    disabled={disabled}
    aria-keyshortcuts={shortcut}
    aria-label={label}
  >
    {icon && <Icon name={icon} />}
    {children}
  </button>
);

export const Card = ({ title, tools, children }: Parent & { title: string; tools?: ComponentChildren }) => (
  <section class="card" aria-label={title}>
    <header>
      <h2>{title}</h2>
      {tools}
    </header>
    {children}
  </section>
);

/** Leaves out those that have no value. */
export const Facts = ({ of }: { of: Record<string, ComponentChildren> }) => (
  <dl class="facts">
    {Object.entries(of)
      .filter(([, value]) => value !== undefined && value !== '')
      .map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
);

export const Code = ({ children }: Parent) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
  <pre class="code" tabIndex={0}>
    {children}
  </pre>
);
