import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Page } from '../../../../shared/operator/index.ts';
import { figure } from '../../../words.ts';
import { type AppRoute, hrefOf } from '../route.ts';
import { stored } from '../stored.ts';
import type { Parent } from './basics.tsx';
import { Link } from './link.tsx';
import { Empty } from './states.tsx';

/** A cursor leads only forward, so each page notes where the next one was reached from. */
const originOf = (route: AppRoute) =>
  stored<{ previous: string | undefined; rowsBefore: number | undefined }>('page', hrefOf(route));

interface Props extends Parent {
  route: AppRoute;
  page: Page<unknown>;
  /** How many there are on all pages. It is used only if there are several, because counting may be slow. */
  total: ComponentChildren;
}

export function Pager({ route, page: { entries, cursor: next }, total, children }: Props) {
  const origin = originOf(route).useValue();
  const rowsBefore = route.cursor ? origin?.rowsBefore : 0;
  // It is unknown after coming by a shared address.
  const last = rowsBefore === undefined ? undefined : rowsBefore + entries.length;
  useEffect(() => {
    if (!next) return;
    originOf({ ...route, cursor: next }).set({ previous: route.cursor, rowsBefore: last });
  }, [route.cursor, next, last]);

  return (
    <nav class="bar pager" aria-label="Pages">
      <span class="muted">
        {route.cursor || next ? (
          <>
            {last ? `${figure(last - entries.length + 1)} to ${figure(last)}` : figure(entries.length)} of {total}
          </>
        ) : (
          `${figure(entries.length)} in all`
        )}
      </span>
      {children}
      <div class="actions">
        <LinksBack route={route} />
        {next && (
          <Link class="button" to={{ ...route, cursor: next }}>
            Next page
          </Link>
        )}
      </div>
    </nav>
  );
}

function LinksBack({ route }: { route: AppRoute }) {
  const origin = originOf(route).useValue();
  if (!route.cursor) return null;
  return (
    <>
      <Link class="button" to={{ ...route, cursor: undefined }}>
        First page
      </Link>
      {origin && (
        <Link class="button" to={{ ...route, cursor: origin.previous }}>
          Previous page
        </Link>
      )}
    </>
  );
}

export const EmptyPage = ({ route }: { route: AppRoute }) => (
  <Empty title="Nothing is left on this page" icon="search">
    <p>Earlier pages may still have some.</p>
    <div class="actions">
      <LinksBack route={route} />
    </div>
  </Empty>
);
