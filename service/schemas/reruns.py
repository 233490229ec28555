"""The schema of a rerun's parameters, which follows from the method registry."""

from dataclasses import asdict
from typing import Any

from marshmallow import EXCLUDE, Schema, ValidationError, fields, validate

from pipeline.domains.method_spec import MAX_DOMAIN_COUNT, MethodSpec, ParameterSpec
from pipeline.domains.methods import KLUDO, METHODS, list_rerun_methods
from service.schemas.common import FormSchema
from service.schemas.field_factories import MAX_INTEGER, build_choice_validator, build_text_field, describe_field


class _MethodSchema(FormSchema):
    method = fields.String(
        load_default=KLUDO, validate=build_choice_validator(lambda: [spec.name for spec in list_rerun_methods()])
    )


class _DispatchingSchema(Schema):
    def load(self, data: Any, **options: Any) -> dict[str, Any]:
        """Validate `data` against the parameters of its `method`, and return the JSON object to store."""
        spec = METHODS[_MethodSchema().load(data, unknown=EXCLUDE)["method"]]
        overrides = _MethodSchema.from_dict(_build_fields(spec))().load(data, **options)
        del overrides["method"]
        parameters = asdict(spec.parameters_type(**overrides))
        if parameters.get("min_domains", 1) > parameters.get("max_domains", MAX_DOMAIN_COUNT):
            raise ValidationError({"min_domains": ["It is above max_domains."]})
        return overrides if spec.name == KLUDO else {"method": spec.name, **overrides}


def build_parameters_schema() -> Schema:
    """Return a schema that documents the parameters of all rerun methods, and accepts those of the requested one."""
    specs = list_rerun_methods()
    all_fields = {name: field for spec in specs for name, field in _build_fields(spec).items()}
    if len(specs) > 1:
        all_fields["method"] = fields.String(
            validate=validate.OneOf([spec.name for spec in specs]), **describe_field(f"By default, {KLUDO}.")
        )
    return _DispatchingSchema.from_dict(dict(all_fields), name="ParametersSchema")()


def _build_fields(spec: MethodSpec) -> dict[str, fields.Field[Any]]:
    return {parameter.name: _build_field(parameter) for parameter in spec.storable_parameter_specs}


def _build_field(parameter: ParameterSpec) -> fields.Field[Any]:
    if parameter.choices:
        return fields.String(validate=validate.OneOf(parameter.choices), **describe_field(parameter.description))
    if parameter.value_type is str:
        return build_text_field(parameter.description, max_length=200)
    field_type = fields.Integer if parameter.value_type is int else fields.Float
    maximum = MAX_INTEGER if parameter.maximum is None else parameter.maximum
    return field_type(validate=validate.Range(parameter.minimum, maximum), **describe_field(parameter.description))
