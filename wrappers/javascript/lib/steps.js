// The three kinds of step, for the single routes and for batches alike.
const { actions, diagnostics } = require("./actions");
const { hung, notFound, raised, returned, unsupported, wrapperFault } = require("./replies");
const { Session } = require("./session");

/** @import { Eventually, Params, Reply, Scope } from "./types" */

/**
 * @param {Scope} scope
 * @param {Params} body
 * @param {(session: Session) => void} adopt Takes charge of closing the session, whatever the SDK then does.
 */
function create(scope, body, adopt) {
  if (body.data === undefined && !(body.endpoint || body.failLoad || body.client || body.mode === "e2e")) {
    throw wrapperFault("A context needs one of data, endpoint, failLoad, client and mode");
  }
  const session = new Session(scope, body);
  adopt(session);
  return session.call(scope.timeout, () => session.open(body));
}

/**
 * @param {Scope} scope
 * @param {Session | undefined} session
 * @param {string} name
 * @param {Params} params
 * @returns {Eventually<Reply>}
 */
function act({ binding, timeout }, session, name, params) {
  if (!session) throw notFound("context");
  if (session.hasHung) throw hung();
  if (name === "events") {
    return session.log.take(params.count ?? 0, params.within ?? timeout).then((events) => returned(null, events));
  }
  if (!Object.hasOwn(actions, name)) throw notFound(`action: ${name}`);
  if (!actions[name].exists(binding)) throw unsupported(`This release has no call for ${name}`);
  return session.call(timeout, () => actions[name].run(session, params));
}

/**
 * @param {Scope} scope
 * @param {Params} params
 */
function diagnose({ binding }, params) {
  const diagnostic = Object.hasOwn(diagnostics, params.operation) ? diagnostics[params.operation] : undefined;
  const helper = diagnostic && binding.helpers[diagnostic.helper];
  if (!diagnostic || !helper) throw unsupported(`This release has no helper for ${params.operation}`);
  try {
    return returned(diagnostic.run(helper, params));
  } catch (error) {
    return raised(error);
  }
}

module.exports = { act, create, diagnose };
