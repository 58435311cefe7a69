import type { Selection } from '../../../../shared/operator/index.ts';
import { DiscardDialog, ReplayDialog } from '../dialogs/bulk.tsx';
import { openDialog } from '../dialogs/dialog.tsx';
import { useMayOrder } from '../queries.ts';
import { Button, type Parent } from './small.tsx';

interface Props extends Parent {
  application: string;
  selection: Selection;
  /** Follows the verb, as in "Replay all". */
  what?: string;
  look?: 'primary' | 'quiet' | undefined;
  /** For an order so wide that a stray key should not propose it. */
  noKeys?: boolean;
  onOrdered?(): void;
}

/** Replay and discard, for one message or for many. */
export function OrderButtons({ what = '', look, noKeys, children, ...target }: Props) {
  if (!useMayOrder()) return null;
  return (
    <div class="actions">
      <Button
        icon="replay"
        look={look}
        shortcut={noKeys ? undefined : 'r'}
        onClick={() => openDialog(<ReplayDialog {...target} />)}
      >
        Replay {what}
      </Button>
      {children}
      <Button
        icon="bin"
        look={look === 'quiet' ? look : undefined}
        shortcut={noKeys ? undefined : 'd'}
        onClick={() => openDialog(<DiscardDialog {...target} />)}
      >
        Discard {what}
      </Button>
    </div>
  );
}
