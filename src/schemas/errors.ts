/** The user can mend this, and the message says how. Exit code 2, HTTP 400. */
export class InputError extends Error {
  override readonly name: string = "InputError";
}

/** The named signal, session or case does not exist. HTTP 404. */
export class NotFoundError extends InputError {
  override readonly name: string = "NotFoundError";
}

/** The request would undo or set off something that the person has not seen. HTTP 409. */
export class ConflictError extends InputError {
  override readonly name: string = "ConflictError";
}

/** The named signal has another id now. The API redirects to it. */
export class RenamedError extends NotFoundError {
  constructor(
    readonly formerId: string,
    readonly newId: string,
  ) {
    super(`The signal "${formerId}" was renamed to "${newId}".`);
  }
}

/** Nothing is wrong with the request, and it may be sent again. HTTP 503. */
export class UnavailableError extends Error {
  override readonly name: string = "UnavailableError";
}

/** The work waits for an upgrade of the stored data, which needs nobody's attention. */
export class UpgradingError extends UnavailableError {
  override readonly name: string = "UpgradingError";
}

export function messageOf(error: unknown): string {
  // A refused connection to a name with two addresses has an empty message of its own.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** The caller has no token, or one without the scope. */
export class AccessError extends Error {
  constructor(
    message: string,
    readonly status: 401 | 403,
  ) {
    super(message);
  }
}
