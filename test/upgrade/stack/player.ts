import { createPlayer, NonRetryableError } from '../../../index.ts';

/** Appends each note to its account. Under the release, a message fails if it says so, as if the upgrade were the fix. */
export const handler = createPlayer({
  onMessage({ body }, tx) {
    const { account, note, before, padding = '' } = JSON.parse(body);
    const isRelease = !('once' in tx);
    if (isRelease && before === 'reject') throw new NonRetryableError('Rejected.');
    if (isRelease && before === 'fail') throw new Error('Not yet.');
    tx.write({
      Update: {
        TableName: 'UpgradeLedger',
        Key: { account },
        UpdateExpression: 'SET notes = list_append(if_not_exists(notes, :none), :note)',
        ExpressionAttributeValues: { ':none': [], ':note': [padding ? `${note} ${padding.length}` : note] },
      },
    });
  },
});
