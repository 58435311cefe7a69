// A routed player with one method for each thing that a transaction can do.
import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { UpdateCommand } from '@aws-sdk/lib-dynamodb';
import { createPlayer, defineComponent, routeByType } from 'sqs-antidote';
import { documents } from '../../../examples/documents.ts';

const TableName = 'SalesItems';

export const put = (id, fields = {}) => ({ Put: { TableName, Item: { id, ...fields } } });

/** A write that is no part of the transaction. */
const addOutside = (id) =>
  documents.send(
    new UpdateCommand({
      TableName,
      Key: { id },
      UpdateExpression: 'ADD tally :one',
      ExpressionAttributeValues: { ':one': 1 },
    }),
  );

export const sales = defineComponent({
  name: 'Sales',
  methods: {
    async increment({ id }, tx) {
      const { tally = 0 } = (await tx.get({ TableName, Key: { id } })) ?? {};
      await addOutside(`runs of ${id}`);
      // Long enough for the others to read the same value.
      await setTimeout(20);
      tx.write(put(id, { tally: tally + 1 }));
    },

    async touch({ id }, tx) {
      const item = await tx.get({ TableName, Key: { id } });
      await addOutside(`runs of ${id}`);
      tx.write(put(id, { ...item, touched: true }));
    },

    async requireTally({ id, atLeast, onConditionFailed }, tx) {
      await addOutside(id);
      const condition = { ConditionExpression: 'tally >= :n', ExpressionAttributeValues: { ':n': atLeast } };
      tx.write({ ConditionCheck: { TableName, Key: { id }, ...condition }, onConditionFailed });
    },

    async charge({ failures }, tx) {
      const charge = await tx.once('charge', async () => {
        await addOutside(`charges of ${tx.id}`);
        return randomUUID();
      });
      if (tx.attempt <= failures) throw new Error(charge);
      tx.write(put(tx.id, { charge }));
    },

    setTimer({ id, delay }, tx) {
      const timer = tx.send(JSON.stringify({ type: 'ring', id }), { delay });
      tx.write(put(`timer of ${id}`, { timer, setAt: Date.now() }));
    },
    ring: ({ id }, tx) => tx.write(put(id, { rungAt: Date.now() })),
    cancel: ({ timer }, tx) => tx.cancel(timer),

    publish({ publications, failures = 0 }, tx) {
      const ids = publications.map((publication) => tx.publish(publication));
      if (tx.attempt <= failures) throw new Error('Failed.');
      tx.write(put(tx.id, { ids }));
    },

    send({ to }, tx) {
      tx.send('Hello', { to });
    },

    trace({ hops, id }, tx) {
      if (tx.attempt === 1) throw new Error('Failed.');
      const { traceHeader, attributes } = tx.message;
      if (hops > 0) tx.send(JSON.stringify({ type: 'trace', id, hops: hops - 1 }));
      else tx.write(put(id, { traceHeader: traceHeader ?? null, traceparent: attributes.traceparent?.stringValue }));
    },
  },
});

export const handler = createPlayer({ components: [sales], route: routeByType(sales) });
