import { type Operator, UnknownMessageError } from 'sqs-antidote/operator';

/** A message that is still on the input queue is unknown to the table. */
export async function statusOf(operator: Operator, id: string): Promise<string> {
  try {
    return (await operator.show(id)).status;
  } catch (error) {
    if (error instanceof UnknownMessageError) return 'queued';
    throw error;
  }
}
