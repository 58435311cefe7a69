/** The message that every contender gets. It says itself what its handler is to do. */
export interface Order {
  readonly orderId: string;
  readonly action: 'put' | 'rewrite' | 'add' | 'nothing' | 'fail' | 'reject';
  readonly customer: string;
  readonly cents: number;
  readonly note: string;
}

/** Keeps the item within one write unit, however large the body is. */
const NOTE_LENGTH = 200;

/** The business put, if the order asks for one. */
export function putFor({ orderId, action, customer, cents, note }: Order) {
  if (action === 'fail') throw new Error('The payment service is down.');
  if (action !== 'put') return undefined;
  return {
    TableName: process.env.ORDERS_TABLE,
    Item: { id: orderId, customer, cents, note: note.slice(0, NOTE_LENGTH) },
  };
}

/** The item that `rewrite` and `add` keep a customer's total in. */
export const accountOf = ({ customer }: Order) => ({ TableName: process.env.ORDERS_TABLE, Key: { id: customer } });

export const ADD_CENTS = 'ADD cents :cents';
