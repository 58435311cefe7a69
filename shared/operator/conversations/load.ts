import { checkHandle } from '../../core/message/message.ts';
import { conversationsNeedFifo } from '../../core/message/outgoing.ts';
import { UNSAVED } from '../../core/model/items.ts';
import type { Engine } from '../../engine/engine.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';
import { UnknownConversationError } from '../errors.ts';

export async function loadConversation(engine: Engine, handle: string): Promise<UnitOfWork> {
  if (!engine.ports.settings.fifo) throw conversationsNeedFifo();
  checkHandle(handle);
  const unit = new UnitOfWork(engine);
  const { conversation } = await unit.loadState({ conversation: handle });
  if (conversation?.version === UNSAVED) throw new UnknownConversationError(handle);
  return unit;
}
