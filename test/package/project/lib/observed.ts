// A player with every option for handlers, as a team that already has Powertools would write it.
import { Logger } from '@aws-lambda-powertools/logger';
import { createPlayer, type Middleware, routeByType } from 'sqs-antidote';
import { orders } from './orders.js';

const logger = new Logger({ serviceName: 'shop' });

const logged: Middleware = async (tx, next) => {
  logger.info('Started', { id: tx.id, request: tx.context.awsRequestId });
  await next();
};

export const handler = createPlayer({
  components: [orders],
  route: routeByType(orders),
  middleware: [logged],
  logger,
  onOutcome: ({ outcome, error, tx }) => logger.info('Ended', { id: tx.id, outcome, error }),
});
