/** A value that belongs to the SDK, whose shape depends on the release that was loaded. */
export type Sdk = any;

/** A request's JSON. Values go to the SDK unchecked, so that its own validation shows. */
export type Params = Record<string, any>;

export type Eventually<T> = T | Promise<T>;

/** What one wrapper of the JavaScript family gives the shared server. */
export interface Binding {
  name: string;
  version: string | null;
  /** The exports of the JavaScript SDK, as the package under test has them. */
  sdk: Sdk;
  /** The hashing and type helpers of that same copy, as far as they can be reached. */
  helpers: Sdk;
  /** Whether `open` takes a `preset`. */
  takesPresets?: boolean;
  open(setup: Setup): View;
}

export interface Setup {
  sdkOptions: Params;
  units: Params;
  options: { publishDelay: number; refreshPeriod: number; eventLogger?: Function };
  preset?: Params;
  /** The payload or a promise of it. When undefined, the SDK asks its provider. */
  data: unknown;
}

/** A context, and the way in which an application reads variants from it. */
export interface View {
  context: Sdk;
  treatment(name: string): Eventually<unknown>;
  peek(names: string[]): Eventually<unknown[]>;
  close?(): void;
}

/** `members` is the inside of a JSON object: the SDK may change a value after handing it over. */
export interface Reply {
  status: number;
  members: string;
}

/** What the steps of one request share. */
export interface Scope {
  binding: Binding;
  /** Milliseconds that one SDK call may take. */
  timeout: number;
  /** Whether `ready` and `refresh` events carry their data. */
  echo: boolean;
}
