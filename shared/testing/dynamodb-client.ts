import { InvalidInputError } from '../core/model/errors.ts';
import type { MemoryTables } from '../memory/tables/tables.ts';
import { DynamoDbError } from '../memory/tables/wire.ts';

/** A `DynamoDBClient` or a document client, of whichever version of the SDK the user has. */
export interface DynamoDbClient {
  readonly config: object;
}

interface HttpRequest {
  readonly headers: Record<string, string>;
  readonly body: string | Uint8Array;
}

/** Has the tables answer a client's requests in this process. Resolves to a way to undo that. */
export async function connectClient(client: DynamoDbClient, tables: MemoryTables): Promise<() => void> {
  const config = client?.config as Record<string, unknown> | undefined;
  if (config?.serviceId !== 'DynamoDB') {
    throw new InvalidInputError('connectClient() takes a DynamoDBClient or a DynamoDBDocumentClient.');
  }
  const replacements = {
    requestHandler: { handle: (request: HttpRequest) => respond(tables, request) },
    region: async () => 'us-east-1',
    // The client's own asks for its region, which a test need not have.
    useFipsEndpoint: async () => false,
    credentials: async () => ({ accessKeyId: 'test', secretAccessKey: 'test' }),
  };
  const originals = Object.fromEntries(Object.keys(replacements).map((name) => [name, config[name]]));
  Object.assign(config, replacements);

  // A client's first request reads its settings from disk. In a handler, that would race with the virtual clock.
  const { ListTablesCommand } = await import('@aws-sdk/client-dynamodb');
  await (client as DynamoDbClient & { send(command: object): Promise<unknown> }).send(new ListTablesCommand({}));
  return () => void Object.assign(config, originals);
}

async function respond(tables: MemoryTables, { headers, body }: HttpRequest) {
  const target = Object.entries(headers).find(([name]) => name.toLowerCase() === 'x-amz-target')?.[1] ?? '';
  const request = JSON.parse(typeof body === 'string' ? body : new TextDecoder().decode(body));
  try {
    return responseOf(200, await tables.answer(target.replace(/.*\./, ''), request));
  } catch (error) {
    if (!(error instanceof DynamoDbError)) throw error;
    const { name, message, fields } = error;
    return responseOf(400, { __type: `com.amazonaws.dynamodb.v20120810#${name}`, message, ...fields });
  }
}

function responseOf(statusCode: number, answer: object) {
  const headers = { 'content-type': 'application/x-amz-json-1.0' };
  return { response: { statusCode, headers, body: Buffer.from(JSON.stringify(answer)) } };
}
