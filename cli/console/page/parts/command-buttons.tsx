import type { Selection } from '../../../../shared/operator/index.ts';
import { DiscardDialog, ReplayDialog } from '../dialogs/bulk.tsx';
import { openDialog } from '../dialogs/dialog.tsx';
import { useMayCommand } from '../queries.ts';
import { Button, type Parent } from './basics.tsx';

interface Props extends Parent {
  application: string;
  selection: Selection;
  /** Follows the verb, as in "Replay all". */
  what?: string;
  variant?: 'primary' | 'quiet' | undefined;
  /** Turns the keyboard shortcuts off, for a command that covers too many messages to start by a stray key. */
  noKeys?: boolean;
  /** They all wait for their time, so a replay sends them now. */
  scheduled?: boolean;
  onCommandSent?(): void;
}

/** Replay and discard, for one message or for many. */
export function CommandButtons({ what = '', variant, noKeys, children, ...target }: Props) {
  if (!useMayCommand()) return null;
  return (
    <div class="actions">
      <Button
        icon="replay"
        variant={variant}
        shortcut={noKeys ? undefined : 'r'}
        onClick={() => openDialog(<ReplayDialog {...target} />)}
      >
        {target.scheduled ? `Send ${what} now` : `Replay ${what}`}
      </Button>
      {children}
      <Button
        icon="bin"
        variant={variant === 'quiet' ? variant : undefined}
        shortcut={noKeys ? undefined : 'd'}
        onClick={() => openDialog(<DiscardDialog {...target} />)}
      >
        Discard {what}
      </Button>
    </div>
  );
}
