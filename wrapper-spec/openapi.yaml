openapi: 3.1.0
info:
  title: The wrapper protocol
  version: "1"
  description: A wrapper calls one SDK and reports what happened. README.md, beside this file, is the contract.
  license: { name: MIT, identifier: MIT }
security:
  - {}
  - bearer: []

paths:
  /health:
    get:
      summary: Whether the SDK has loaded, and its version.
      responses:
        "200":
          description: The wrapper is up.
          content: { application/json: { schema: { $ref: "#/components/schemas/Health" } } }
  /capabilities:
    get:
      summary: What the wrapper can do beyond the core actions.
      responses:
        "200":
          description: A map of flags.
          content: { application/json: { schema: { $ref: "#/components/schemas/Capabilities" } } }
  /context_payload/{id}:
    parameters: [$ref: "#/components/parameters/PayloadId"]
    put:
      summary: Store a payload.
      requestBody:
        content:
          application/json:
            schema: { type: object, required: [data], properties: { data: { $ref: "#/components/schemas/ContextData" } } }
      responses:
        "200": { description: It is stored. The body is ignored. }
    get: &stored
      summary: The stored payload, for the SDK to fetch.
      responses:
        "200":
          description: The data as it was stored.
          content: { application/json: { schema: { $ref: "#/components/schemas/ContextData" } } }
  /context_payload/{id}/context:
    parameters: [$ref: "#/components/parameters/PayloadId"]
    get: *stored
  /context:
    post:
      summary: Create a context. The result has `contextId`, `ready`, `failed` and `finalized`.
      parameters: &timeout [$ref: "#/components/parameters/CallTimeout"]
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/Creation" } } }
      responses: &replies
        "200": { $ref: "#/components/responses/Returned" }
        "400": { $ref: "#/components/responses/Raised" }
        "404": { $ref: "#/components/responses/Missing" }
        "500": { $ref: "#/components/responses/WrapperFault" }
        "501": { $ref: "#/components/responses/Unsupported" }
        "504": { $ref: "#/components/responses/Hung" }
  /context/{id}:
    delete:
      summary: Forget the context and its stored payload, and stop its timers without publishing.
      parameters: &context
        - $ref: "#/components/parameters/ContextId"
        - $ref: "#/components/parameters/CallTimeout"
      responses:
        "200": { description: It is forgotten. The body is ignored. }
        "404": { $ref: "#/components/responses/Missing" }
  /diagnostic:
    post:
      x-capability: diagnostics
      summary: Call one of the SDK's helpers. `murmur3` has a capability of its own.
      parameters: *timeout
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [operation]
              properties:
                operation: { enum: [hashUnit, base64UrlNoPadding, utf8Bytes, isObject, isNumeric, isPromise, murmur3] }
                value: {}
                seed: { type: integer }
      responses: *replies
  /batch:
    post:
      x-capability: batch
      summary: Run many scenarios, each a list of steps.
      parameters: *timeout
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/Batch" } } }
      responses:
        "200":
          description: For each step that ran, the body that its single route would give, plus `status`.
          content: { application/json: { schema: { $ref: "#/components/schemas/BatchReply" } } }
        "500": { $ref: "#/components/responses/WrapperFault" }
  /assign:
    post:
      x-capability: assign
      summary: For each unit, a list of what `peek` gives in each experiment, or null where the SDK raised.
      parameters: *timeout
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [data, unitType, units, experiments]
              properties:
                data: { $ref: "#/components/schemas/ContextData" }
                unitType: { type: string }
                units: { type: array, items: { type: [string, number] } }
                experiments: { type: array, items: { type: string } }
      responses: *replies

  /context/{id}/setUnit:
    post:
      summary: Set a unit.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [unitType, uid]
              properties:
                unitType: { type: string }
                uid: {}
      responses: *replies
  /context/{id}/getUnit:
    post:
      summary: The id of a unit.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [unitType]
              properties:
                unitType: { type: string }
      responses: *replies
  /context/{id}/getUnits:
    post:
      x-capability: getUnits
      summary: A map from type to id.
      parameters: *context
      responses: *replies
  /context/{id}/attribute:
    post:
      summary: Set an attribute.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [name, value]
              properties:
                name: { type: string }
                value: {}
      responses: *replies
  /context/{id}/getAttribute:
    post:
      summary: The value of an attribute.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: { type: string }
      responses: *replies
  /context/{id}/getAttributes:
    post:
      x-capability: getAttributes
      summary: A map from name to value.
      parameters: *context
      responses: *replies
  /context/{id}/override:
    post:
      summary: Override a variant.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [experimentName, variant]
              properties:
                experimentName: { type: string }
                variant: { type: integer }
      responses: *replies
  /context/{id}/setOverride:
    post:
      summary: Another name for `override`.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [experimentName, variant]
              properties:
                experimentName: { type: string }
                variant: { type: integer }
      responses: *replies
  /context/{id}/customAssignment:
    post:
      summary: Set a custom assignment.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [experimentName, variant]
              properties:
                experimentName: { type: string }
                variant: { type: integer }
      responses: *replies
  /context/{id}/setCustomAssignment:
    post:
      summary: Another name for `customAssignment`.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [experimentName, variant]
              properties:
                experimentName: { type: string }
                variant: { type: integer }
      responses: *replies
  /context/{id}/setUnits:
    post:
      x-capability: bulkSetters
      summary: Set several units.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [values]
              properties:
                values: { type: object }
      responses: *replies
  /context/{id}/setAttributes:
    post:
      x-capability: bulkSetters
      summary: Set several attributes.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [values]
              properties:
                values: { type: object }
      responses: *replies
  /context/{id}/setOverrides:
    post:
      x-capability: bulkSetters
      summary: Set several overrides.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [values]
              properties:
                values: { type: object }
      responses: *replies
  /context/{id}/setCustomAssignments:
    post:
      x-capability: bulkSetters
      summary: Set several custom assignments.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [values]
              properties:
                values: { type: object }
      responses: *replies
  /context/{id}/treatment:
    post:
      summary: The variant, with an exposure.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [experimentName]
              properties:
                experimentName: { type: string }
      responses: *replies
  /context/{id}/peek:
    post:
      summary: The variant, without an exposure.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [experimentName]
              properties:
                experimentName: { type: string }
      responses: *replies
  /context/{id}/variableValue:
    post:
      summary: The value of a variable, with an exposure.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [key]
              properties:
                key: { type: string }
                defaultValue: {}
      responses: *replies
  /context/{id}/peekVariableValue:
    post:
      summary: The value of a variable, without an exposure.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [key]
              properties:
                key: { type: string }
                defaultValue: {}
      responses: *replies
  /context/{id}/variableKeys:
    post:
      summary: A list of keys.
      parameters: *context
      responses: *replies
  /context/{id}/variableKeysMap:
    post:
      x-capability: variableKeysMap
      summary: A map from key to a list of experiment names.
      parameters: *context
      responses: *replies
  /context/{id}/mergeConfig:
    post:
      x-capability: mergeConfig
      summary: The merged config's value at each dotted path of `read`.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [config, read]
              properties:
                config: { type: object }
                read: { type: array, items: { type: string } }
      responses: *replies
  /context/{id}/customFieldValue:
    post:
      summary: The value of a custom field.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [experimentName, fieldName]
              properties:
                experimentName: { type: string }
                fieldName: { type: string }
      responses: *replies
  /context/{id}/customFieldValueType:
    post:
      summary: The type of a custom field.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [experimentName, fieldName]
              properties:
                experimentName: { type: string }
                fieldName: { type: string }
      responses: *replies
  /context/{id}/customFieldKeys:
    post:
      summary: A list of keys. An SDK that takes no experiment ignores it.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                experimentName: { type: string }
      responses: *replies
  /context/{id}/globalCustomFieldKeys:
    post:
      x-capability: globalCustomFieldKeys
      summary: A list of keys.
      parameters: *context
      responses: *replies
  /context/{id}/experiments:
    get:
      summary: A list of names.
      parameters: *context
      responses: *replies
  /context/{id}/contextData:
    post:
      x-capability: contextData
      summary: The context's data, as the SDK would hand it to another context.
      parameters: *context
      responses: *replies
  /context/{id}/track:
    post:
      summary: Track a goal.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [goalName]
              properties:
                goalName: { type: string }
                properties: {}
      responses: *replies
  /context/{id}/pending:
    get:
      summary: The number of queued events.
      parameters: *context
      responses: *replies
  /context/{id}/isReady:
    get:
      summary: A boolean.
      parameters: *context
      responses: *replies
  /context/{id}/isFailed:
    get:
      summary: A boolean.
      parameters: *context
      responses: *replies
  /context/{id}/isFinalized:
    get:
      summary: A boolean.
      parameters: *context
      responses: *replies
  /context/{id}/isFinalizing:
    post:
      x-capability: isFinalizing
      summary: A boolean.
      parameters: *context
      responses: *replies
  /context/{id}/ready:
    post:
      x-capability: ready
      summary: Wait with the SDK's own call until loading has ended, and give true.
      parameters: *context
      responses: *replies
  /context/{id}/readyError:
    post:
      x-capability: readyError
      summary: Null, or an object with `isError` true and a `message`.
      parameters: *context
      responses: *replies
  /context/{id}/publish:
    post:
      summary: Publish, and answer once that has finished.
      parameters: *context
      requestBody: &blocking
        content:
          application/json:
            schema:
              type: object
              properties:
                blocking: { $ref: "#/components/schemas/Blocking" }
      responses: *replies
  /context/{id}/finalize:
    post:
      summary: Finalize, and answer once that has finished.
      parameters: *context
      requestBody: *blocking
      responses: *replies
  /context/{id}/refresh:
    post:
      summary: Refresh, and answer once that has finished.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                newData: { $ref: "#/components/schemas/ContextData" }
                blocking: { $ref: "#/components/schemas/Blocking" }
      responses: *replies
  /context/{id}/publishFail:
    post:
      x-capability: publishFail
      summary: Make the wrapper's publisher fail once, with "Publish failed".
      parameters: *context
      responses: *replies
  /context/{id}/publishAsync:
    post:
      x-capability: overlap
      summary: Begin a publish.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [handle]
              properties:
                handle: { type: string }
      responses: *replies
  /context/{id}/refreshAsync:
    post:
      x-capability: overlap
      summary: Begin a refresh.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [handle]
              properties:
                handle: { type: string }
                newData: { $ref: "#/components/schemas/ContextData" }
      responses: *replies
  /context/{id}/finalizeAsync:
    post:
      x-capability: overlap
      summary: Begin a finalize.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [handle]
              properties:
                handle: { type: string }
      responses: *replies
  /context/{id}/await:
    post:
      x-capability: overlap
      summary: The outcome of a call that was begun. It carries no events.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [handle]
              properties:
                handle: { type: string }
      responses: *replies
  /context/{id}/abort:
    post:
      x-capability: cancel
      summary: Cancel a call through the SDK's abort signal.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [handle]
              properties:
                handle: { type: string }
      responses: *replies
  /context/{id}/events:
    post:
      x-capability: backgroundEvents
      summary: Wait for `count` background events. The reply has the first `count`, or all when it is 0.
      parameters: *context
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                count: { type: integer, minimum: 0, default: 0 }
                within: { $ref: "#/components/schemas/Milliseconds" }
      responses: *replies

components:
  securitySchemes:
    bearer: { type: http, scheme: bearer, description: Sent to a remote wrapper when the user has set its token. }
  parameters:
    ContextId: { name: id, in: path, required: true, schema: { type: string } }
    PayloadId: { name: id, in: path, required: true, schema: { type: string } }
    CallTimeout:
      name: X-Call-Timeout
      in: header
      description: The milliseconds that one SDK call may take.
      schema: { type: integer, minimum: 1, default: 5000 }
  responses:
    Returned:
      description: The SDK returned. A missing `result` is null.
      content:
        application/json:
          schema:
            type: object
            properties: { result: {}, events: { $ref: "#/components/schemas/Events" }, error: { type: "null" } }
    Raised:
      description: The SDK raised, panicked or returned an error. The text is the SDK's own.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties: { error: { type: string }, events: { $ref: "#/components/schemas/Events" } }
        text/plain:
          schema: { type: string }
    Missing:
      description: There is no such route or context.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties: { error: { type: string } }
    WrapperFault:
      description: The wrapper itself failed, or the request was malformed.
      content:
        application/json:
          schema:
            type: object
            required: [error, wrapperFault]
            properties: { error: { type: string }, wrapperFault: { const: true } }
    Unsupported:
      description: The SDK's API cannot express this call or these arguments.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties: { error: { type: string } }
    Hung:
      description: The SDK call did not finish in time.
      content:
        application/json:
          schema:
            type: object
            required: [error, hung]
            properties: { error: { type: string }, hung: { const: true } }
  schemas:
    Milliseconds: { type: integer, minimum: 0 }
    Blocking: { type: boolean, default: false, description: Use the blocking form where the SDK has both. }
    ContextData:
      description: The payload of a collector's `GET /context`. Scenarios also send malformed ones, for the SDK to judge.
    Events:
      type: array
      items:
        type: object
        required: [type]
        properties:
          type: { enum: [ready, refresh, exposure, goal, publish, error, finalize, log, crash] }
          data: { description: "What the SDK logged, serialised as the SDK would send it." }
    Health:
      type: object
      required: [status]
      properties:
        status: { const: healthy }
        sdk: { type: string }
        sdkVersion: { type: [string, "null"] }
    Capabilities:
      type: object
      properties:
        concurrency: { type: integer, minimum: 1, default: 1 }
        asyncCreation: { type: boolean, default: true }
        getUnits: { type: boolean }
        getAttributes: { type: boolean }
        bulkSetters: { type: boolean }
        variableKeysMap: { type: boolean }
        mergeConfig: { type: boolean }
        globalCustomFieldKeys: { type: boolean }
        isFinalizing: { type: boolean }
        contextData: { type: boolean }
        ready: { type: boolean }
        readyError: { type: boolean }
        publishFail: { type: boolean }
        overlap: { type: boolean }
        cancel: { type: boolean }
        backgroundEvents: { type: boolean }
        diagnostics: { type: boolean }
        murmur3: { type: boolean }
        batch: { type: boolean }
        assign: { type: boolean }
        collector: { type: boolean }
        clientRetries: { type: boolean }
        clientTimeout: { type: boolean }
        clientAgent: { type: boolean }
        applicationVersion: { type: boolean }
        timers: { type: boolean }
        dataRefresh: { type: boolean }
        attrsSeq: { type: boolean }
        preset: { type: boolean }
        loggerChoice: { type: boolean }
        logs: { type: boolean }
    Creation:
      type: object
      required: [units]
      anyOf: [required: [data], required: [endpoint], required: [failLoad], required: [client], required: [mode]]
      properties:
        units: { type: object, description: A map from type to id. }
        data: { $ref: "#/components/schemas/ContextData" }
        endpoint: { type: string, description: The SDK fetches `ENDPOINT/context`. }
        failLoad: { const: true }
        client: { $ref: "#/components/schemas/Client" }
        mode: { const: e2e }
        attributes: { type: object, description: Set on the context when `mode` is given. }
        preset:
          description: Settings for the SDK's own configuration of a context.
          type: object
          properties:
            attributes: { type: object }
            overrides: { type: object, additionalProperties: { type: integer } }
            customAssignments: { type: object, additionalProperties: { type: integer } }
        wait: { type: boolean, default: true, description: Whether the reply waits until loading has ended. }
        options:
          type: object
          properties:
            publishDelay: { type: integer, default: -1, description: Milliseconds; -1 is never. }
            refreshPeriod: { type: integer, default: 0, description: Milliseconds; 0 is never. }
            payloadThrottle: { $ref: "#/components/schemas/Milliseconds" }
            logger: { enum: [context, none], description: "Where the event logger goes, if not to the SDK." }
            logs: { type: boolean, default: false, description: Whether the SDK's own log gives `log` events. }
    Client:
      description: A key that is left out stays unset, so that the SDK's default or validation shows.
      type: object
      properties:
        endpoint: { type: string }
        apiKey: { type: string }
        application: { type: string }
        environment: { type: string }
        applicationVersion: {}
        agent: { type: string }
        retries: { type: integer }
        timeout: { $ref: "#/components/schemas/Milliseconds" }
    Batch:
      type: object
      required: [scenarios]
      properties:
        echo: { type: boolean, default: true, description: Whether `ready` and `refresh` events carry their data. }
        scenarios:
          type: array
          items:
            type: array
            items:
              type: object
              required: [action]
              properties:
                action: { type: string, description: "`create`, `diagnostic`, or an action on the latest context." }
                params: { type: object }
    BatchReply:
      type: object
      required: [result]
      properties:
        result:
          type: array
          items:
            type: array
            items:
              type: object
              required: [status]
              properties:
                status: { type: integer }
                result: {}
                events: { $ref: "#/components/schemas/Events" }
                error: { type: string }
                hung: { type: boolean }
                wrapperFault: { type: boolean }
