// The whole library.
#pragma once

#include "spanfit/array.h"
#include "spanfit/column_name.h"
#include "spanfit/encoder.h"
#include "spanfit/error.h"
#include "spanfit/execution.h"
#include "spanfit/model_file.h"
#include "spanfit/npy.h"
#include "spanfit/operator.h"
#include "spanfit/output_file.h"
#include "spanfit/plane_waves.h"
#include "spanfit/recording.h"
#include "spanfit/ridge.h"
#include "spanfit/separable.h"
#include "spanfit/table.h"
#include "spanfit/wave_terms.h"
