import type { Destination } from '../model/items.ts';
import { parseFields } from '../model/json.ts';
import { reasonFor } from '../model/reason.ts';
import { messageOf, type Payload } from './message.ts';
import { ID_RESOURCE, outgoingFor, type Publication, publicationIn } from './publication.ts';
import { headerOf, MARK } from './wire.ts';

/** Why an edited payload cannot stand for what `tx.publish` staged, if so. It is held to the same checks. */
export function whyUnpublishable(payload: Payload, staged: Destination & { readonly id: string }): string | undefined {
  if (Object.keys(payload.attributes).length > 0) return 'A publication has no attributes outside its body.';
  if (!parseFields(payload.body)) return "A publication's body must be its entry, as a JSON object.";
  try {
    const { entry, hasId } = withoutId(publicationIn(payload.body), staged.id);
    const message = messageOf(staged.id, payload, { sqsMessageId: staged.id, sender: '', sentAt: 0 }, undefined);
    const { to } = outgoingFor(entry, { id: staged.id, depth: 0, message });
    if (to.service !== staged.service || to.queueUrl !== staged.queueUrl)
      return `It must still go to ${staged.queueUrl}.`;
    return hasId ? undefined : `It must keep its id, ${JSON.stringify(staged.id)}, by which subscribers deduplicate.`;
  } catch (error) {
    return reasonFor(error).message;
  }
}

function withoutId(entry: Publication, id: string): { entry: Publication; hasId: boolean } {
  if ('TopicArn' in entry) {
    const { [MARK]: mark, ...MessageAttributes } = entry.MessageAttributes ?? {};
    const attributes = { [MARK]: { dataType: 'String', stringValue: mark?.StringValue ?? '' } };
    return { entry: { ...entry, MessageAttributes }, hasId: headerOf({ body: '', attributes }).id === id };
  }
  const { Resources = [] } = entry;
  const others = Resources.filter((resource) => resource !== ID_RESOURCE + id);
  return { entry: { ...entry, Resources: others }, hasId: others.length < Resources.length };
}
