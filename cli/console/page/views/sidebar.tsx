import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Status } from '../../../../shared/operator/index.ts';
import { figure } from '../../../words.ts';
import { openDialog } from '../dialogs/dialog.tsx';
import { ShortcutsDialog } from '../dialogs/shortcuts.tsx';
import { Button } from '../parts/basics.tsx';
import { healthOf } from '../parts/health.ts';
import { Link } from '../parts/link.tsx';
import { useQuery, useSession, useStatus } from '../queries.ts';

export const useApplications = () => useQuery('applications', {}, 60_000);

export function Sidebar({ app }: { app: string | undefined }) {
  const session = useSession().value;
  // A role that may operate one application need not be allowed to list them.
  const names = useApplications().value ?? (app ? [app] : []);
  const statuses = useQuery('statuses', { applications: names }, 15_000);
  const nav = useRef<HTMLElement>(null);
  useLayoutEffect(
    () =>
      void nav.current?.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'nearest', inline: 'center' }),
    [app, names.length],
  );
  return (
    <aside class="sidebar">
      <Link class="brand" to={{}}>
        <img src="/icon.svg" alt="" width={24} height={24} /> sqs-antidote
      </Link>
      <p class="account">
        {session?.label} {session?.readOnly && <span class="badge busy">Read-only</span>}
      </p>
      <nav ref={nav} aria-label="Applications">
        <Link to={{}} aria-current={app === undefined}>
          All applications
        </Link>
        {names.map((name, index) =>
          name === app ? (
            <CurrentEntry key={name} name={name} />
          ) : (
            <Entry key={name} name={name} read={statuses.value?.[index]} stale={statuses.stale} />
          ),
        )}
      </nav>
      <footer>
        <Theme />
        <Button variant="quiet" shortcut="?" onClick={() => openDialog(<ShortcutsDialog />)}>
          Shortcuts
        </Button>
      </footer>
    </aside>
  );
}

/** The open application shares its page's query, so that the two never disagree. */
function CurrentEntry({ name }: { name: string }) {
  const { value, error, stale } = useStatus(name, 15_000);
  return <Entry name={name} read={value ?? (error ? { error } : undefined)} stale={stale} current />;
}

interface EntryProps {
  name: string;
  read: Status | { readonly error: { readonly message: string } } | undefined;
  stale: boolean;
  current?: boolean;
}

function Entry({ name, read, stale, current = false }: EntryProps) {
  const [status, error] = read && 'error' in read ? [undefined, read.error] : [read, undefined];
  const health = status && healthOf(status, stale);
  return (
    <Link to={{ app: name }} aria-current={current} title={error?.message ?? health?.text}>
      <i class={`dot ${health?.tone ?? 'plain'}`} />
      <span>{name}</span>
      {status?.on === false && <b class="badge bad">Off</b>}
      {status && status.dead > 0 && <b class="badge bad">{figure(status.dead)}</b>}
    </Link>
  );
}

const THEMES = ['auto', 'light', 'dark'];

function Theme() {
  const [theme, setTheme] = useState(localStorage.getItem('theme') ?? 'auto');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem('theme', theme);
  }, [theme]);
  return (
    <Button variant="quiet" onClick={() => setTheme(THEMES[THEMES.indexOf(theme) + 1] ?? 'auto')}>
      Theme: {theme}
    </Button>
  );
}
