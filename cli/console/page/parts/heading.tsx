import type { ComponentChildren } from 'preact';
import type { Route } from '../route.ts';
import type { Parent } from './basics.tsx';
import { Link } from './link.tsx';

interface Props extends Parent {
  /** The views above this one. */
  trail: [string, Route][];
  name: string;
  badge: ComponentChildren;
}

/** The top of the view of one message or conversation. */
export const Heading = ({ trail, name, badge, children }: Props) => (
  <header class="heading">
    <div>
      <nav class="trail" aria-label="Breadcrumb">
        {trail.map(([text, to]) => (
          <Link key={text} to={to}>
            {text}
          </Link>
        ))}
      </nav>
      <div class="titled">
        <h1 class="mono">{name}</h1>
        {badge}
      </div>
    </div>
    {children}
  </header>
);
