import { recorder } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { afterEach, expect, test, vi } from 'vitest';
import { handler as exceptionClass } from '../../../examples/shop/compensate.ts';
import { orderKey, productKey } from '../../../examples/shop/orders.ts';
import { handler as player } from '../../../examples/shop/player.ts';
import { courier, payments } from '../../../examples/shop/services.ts';

vi.hoisted(() => Object.assign(process.env, { SHOP_TABLE: 'Shop', SALES_BUS: 'Sales' }));
afterEach(() => vi.restoreAllMocks());

const MINUTE = 60_000;

async function openShop(stock, options = {}) {
  const app = testApplication({ player, exceptionClass, tables: { Shop: { partitionKey: 'id' } }, ...options });
  const table = app.table('Shop');
  await table.put({ ...productKey('teapot'), stock, cents: 2500 });
  const call = (method, args) => {
    const message = recorder('Orders');
    message[method](args);
    return app.send(message);
  };
  return {
    app,
    charge: vi.spyOn(payments, 'charge'),
    refund: vi.spyOn(payments, 'refund'),
    place: (orderId) => call('place', { orderId, sku: 'teapot', quantity: 1 }),
    pay: (orderId, given = {}) => call('pay', { orderId, card: 'valid', address: '1 High Street', ...given }),
    stock: async () => (await table.get(productKey('teapot'))).stock,
    statusOf: async (orderId) => (await table.get(orderKey(orderId)))?.status,
    announced: () => app.published.map(({ DetailType }) => DetailType),
  };
}

async function shopWithOrder() {
  const shop = await openShop(5);
  await shop.place('A');
  await shop.app.advance(1000);
  return shop;
}

test('a paid order is confirmed, and its timer never runs', async () => {
  const shop = await shopWithOrder();
  expect(await shop.app.scheduled()).toHaveLength(1);
  await shop.pay('A');
  await shop.app.advance(60 * MINUTE);
  expect([await shop.statusOf('A'), await shop.stock()]).toEqual(['paid', 4]);
  expect(shop.app.published).toMatchObject([
    { EventBusName: 'Sales', DetailType: 'Order Confirmed', Detail: '{"orderId":"A"}' },
  ]);
  expect(shop.app.attempts).toHaveLength(2);
});

test('an unpaid order is cancelled after 30 minutes, and a late payment is not charged', async () => {
  const shop = await shopWithOrder();
  await shop.app.advance(29 * MINUTE);
  expect([await shop.statusOf('A'), await shop.stock()]).toEqual(['reserved', 4]);
  await shop.app.advance(3 * MINUTE);
  expect([await shop.statusOf('A'), await shop.stock()]).toEqual(['cancelled', 5]);
  await shop.pay('A');
  await shop.app.settle();
  expect(shop.charge).not.toHaveBeenCalled();
  expect(shop.announced()).toEqual(['Order Cancelled', 'Payment Failed']);
});

test('ten orders at once for three teapots reserve three', async () => {
  const shop = await openShop(3, { batchSize: 1, latency: true });
  const ids = [...'ABCDEFGHIJ'];
  await Promise.all(ids.map(shop.place));
  await shop.app.advance(MINUTE);
  expect((await Promise.all(ids.map(shop.statusOf))).filter(Boolean)).toEqual(Array(3).fill('reserved'));
  expect(await shop.stock()).toBe(0);
  expect(shop.announced()).toEqual(Array(7).fill('Order Declined'));
});

test('a second order under the same number reserves nothing', async () => {
  const shop = await shopWithOrder();
  await shop.place('A');
  await shop.app.advance(MINUTE);
  expect([await shop.stock(), shop.announced()]).toEqual([4, ['Order Declined']]);
  expect(await shop.app.scheduled()).toHaveLength(1);
});

test('the card is charged once, however often the payment is tried', async () => {
  const shop = await shopWithOrder();
  const down = new Error('The courier is down.');
  vi.spyOn(courier, 'checkAddress').mockRejectedValueOnce(down).mockRejectedValueOnce(down);
  const id = await shop.pay('A');
  await shop.app.advance(10 * MINUTE);
  expect(shop.app.attempts.filter((attempt) => attempt.id === id)).toHaveLength(3);
  expect(shop.charge).toHaveBeenCalledExactlyOnceWith('valid', 2500, { key: id });
  expect(await shop.statusOf('A')).toBe('paid');
});

test.each([
  ['an address that the courier refuses is refunded', { address: 'The Moon' }, 1],
  ['a declined card is not refunded', { card: 'expired' }, 0],
])('%s', async (_, payment, refunds) => {
  const shop = await shopWithOrder();
  const id = await shop.pay('A', payment);
  await shop.app.advance(MINUTE);
  expect(shop.refund).toHaveBeenCalledTimes(refunds);
  expect([shop.app.statusOf(id), shop.announced()]).toEqual(['compensated', ['Payment Failed']]);
});

test('an order that is cancelled while its card is being charged is refunded', async () => {
  const shop = await shopWithOrder();
  const [{ dueAtMs }] = await shop.app.scheduled();
  await shop.app.advance(dueAtMs - shop.app.elapsedMs - 1000);
  shop.charge.mockImplementation(() => shop.app.sleep(5000).then(() => ({ id: 'slow', approved: true })));
  await shop.pay('A');
  await shop.app.settle();
  expect([await shop.statusOf('A'), await shop.stock()]).toEqual(['cancelled', 5]);
  expect(shop.charge).toHaveBeenCalledOnce();
  expect(shop.refund).toHaveBeenCalledExactlyOnceWith('slow', expect.anything());
});

test('of two payments at once for one order, the second is refunded', async () => {
  const shop = await shopWithOrder();
  const ids = [await shop.pay('A'), await shop.pay('A')];
  await shop.app.advance(MINUTE);
  expect(ids.map((id) => shop.app.statusOf(id)).sort()).toEqual(['committed', 'compensated']);
  expect([shop.charge.mock.calls.length, shop.refund.mock.calls.length]).toEqual([2, 1]);
  expect(await shop.statusOf('A')).toBe('paid');
});

test('a charge that never answered is left to a person', async () => {
  const shop = await shopWithOrder();
  shop.charge.mockRejectedValue(new Error('The connection was reset.'));
  const id = await shop.pay('A');
  await shop.app.settle();
  expect(shop.app.statusOf(id)).toBe('dead');
  expect(shop.refund).not.toHaveBeenCalled();
});
