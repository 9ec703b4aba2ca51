# The `claims` of a study of kind contrasts or transfer. Each says that the test error of `method` is
# below factor × that of every method in `versus` + margin.
type: array
minItems: 1
items:
  type: object
  additionalProperties: false
  required: [claim, method, versus]
  properties:
    claim: {type: string, minLength: 1}
    published: {type: string, default: not tested}
    # May be left out if the study has one part.
    part: {type: string}
    method: {type: string}
    versus: {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
    factor: {type: number, exclusiveMinimum: 0, default: 1}
    margin: {type: number, minimum: -1, maximum: 1, default: 0}
    # All of the part's, if left out.
    train_sizes: {type: array, minItems: 1, uniqueItems: true, items: {type: integer}}
    # A verdict for each training size, or one for all of them together.
    each_size: {type: boolean, default: true}
