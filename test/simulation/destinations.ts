// The queues, buses and topics that handlers send to. One of each refuses everything until `stopRefusing`.
import { ID_RESOURCE } from '../../shared/core/message/publication.ts';
import { headerOf } from '../../shared/core/message/wire.ts';

const queue = (name, { fifo }) => `https://sqs.invalid/0/${name}${fifo ? '.fifo' : ''}`;
const topic = (name) => `arn:aws:sns:us-east-1:000000000000:${name}.fifo`;

/** By a schedule's name for a kind of send. */
const KINDS = {
  queue: { service: 'sqs', name: 'Sink' },
  large: { service: 'sqs', name: 'Sink' },
  bus: { service: 'events', name: 'Sink' },
  topic: { service: 'sns', name: 'Sink' },
  refusingQueue: { service: 'sqs', name: 'Refusing' },
  refusingBus: { service: 'events', name: 'Refusing' },
  refusingTopic: { service: 'sns', name: 'Refusing' },
};

/** Makes a payload too large to be stored in the table. */
export const PADDING = 'x'.repeat(33_000);

export function createDestinations({ queues, publisher }, schedule) {
  queues.add({ url: queue('Sink', schedule) });
  publisher.refusing.add('Refusing').add(topic('Refusing'));
}

export function stopRefusing({ queues, publisher }, schedule) {
  queues.add({ url: queue('Refusing', schedule) });
  publisher.refusing.clear();
}

/** Stages a send or a publication, and returns what the oracle should know about it. */
export function stageSend(tx, kind, name, schedule) {
  const { service, name: target } = KINDS[kind];
  const to = { sqs: queue(target, schedule), events: target, sns: topic(target) }[service];
  const send = { kind, name, to };
  if (service === 'sqs') return { ...send, id: tx.send(textOf(send), { to }) };
  if (service === 'sns') return { ...send, id: tx.publish({ TopicArn: to, Message: name }) };
  return { ...send, id: tx.publish({ EventBusName: to, Source: 'simulation', DetailType: name, Detail: '{}' }) };
}

/** What a send should carry. */
export const textOf = ({ kind, name }) => (kind === 'large' ? `${name} ${PADDING}` : name);

/** What a send carries, in the body that `finalClientRetry` is given. */
export const textIn = (kind, body) => (KINDS[kind].service === 'sqs' ? body : arrivalOf(JSON.parse(body)).text);

/** The stable id and the text of a queue's message, a bus's event or a topic's message. */
export function arrivalOf({ payload, Resources, DetailType, MessageDeduplicationId, Message }) {
  if (payload) return { id: headerOf(payload).id, text: payload.body };
  if (Resources) return { id: Resources[0].slice(ID_RESOURCE.length), text: DetailType };
  return { id: MessageDeduplicationId, text: Message };
}

/** All that the destinations hold. */
export function arrivalsIn({ queues, publisher }, schedule) {
  const queued = ['Sink', 'Refusing'].flatMap((name) => queues.messages({ url: queue(name, schedule) }));
  return [...queued, ...publisher.published].map(arrivalOf);
}
