/** No message has this id, or it finished so long ago that it is forgotten. */
export class UnknownMessageError extends Error {
  override name = 'UnknownMessageError';

  constructor(id: string) {
    super(`There is no message ${JSON.stringify(id)}. Check the id and the application.`);
  }
}

/** No message with this handle has been played, or it was so long ago that it is forgotten. */
export class UnknownConversationError extends Error {
  override name = 'UnknownConversationError';

  constructor(handle: string) {
    super(`There is no conversation ${JSON.stringify(handle)}.`);
  }
}

/** The write that stores a command has failed in a way that leaves open whether it went through. */
export class UnconfirmedError extends Error {
  override name = 'InfrastructureError';

  constructor(cause: Error) {
    super(cause.message, { cause });
  }
}

/** The caller may run queries, but no command. */
export class InspectOnlyError extends Error {
  override name = 'InspectOnlyError';

  constructor(application: string) {
    super(`Your role may inspect ${application} but not change it: use a role that its grantOperate names.`);
  }
}
